package replay

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/limits"
)

var (
	refused  = outcome("refused")
	accepted = outcome("accepted")

	// tooBig is the article's error, whatever follows it.
	tooBig = regexp.MustCompile(`^ERR max request size exceeded\. Limit: 10485760 bytes, Actual: (\d+) bytes\.`)
)

// verdict says whether a command was accepted, or refused with the expected error.
func verdict(r reply, expected *regexp.Regexp) Figure {
	switch text := r.refusal(); {
	case text == "":
		return accepted
	case expected.MatchString(text):
		return refused
	}
	return outcome("other error")
}

// refusedSize returns the size that a refusal names, or 0.
func refusedSize(r reply) (size int) {
	if match := tooBig.FindStringSubmatch(r.refusal()); match != nil {
		size, _ = strconv.Atoi(match[1])
	}
	return size
}

// sized is the row of an exact number of bytes, which the article may have rounded.
func sized(experiment, article string, want, ours int) Row {
	return Row{
		Experiment: experiment, Article: Figure{article, float64(want), "bytes"}, Ours: Figure{comma(ours), float64(ours), "bytes"},
		Rule: comma(want) + " bytes", Reproduced: ours == want,
	}
}

func playValues(l *lab) {
	l.step("writing 9 MB and 11 MB")
	db := l.start()
	value := strings.Repeat("v", 9*limits.MiB)
	l.table("On Pay as You Go", "",
		same("SET of 9 MB", accepted, verdict(db.try("SET", "blob", value), tooBig)),
		same("SET of 11 MB", refused, verdict(db.try("SET", "blob", strings.Repeat("w", 11*limits.MiB)), tooBig)),
		sized("Bytes that GET then returns", "9 MB", len(value), len(db.do("GET", "blob").value().Data)))
}

func playCollections(l *lab) {
	l.step("filling a hash and a list past the 10 MB reply")
	db := l.start()

	db.fillHash(bigKey, 200_000)
	rows := []Row{same("Fields read, of 200,000", count(200_000), count(len(db.try("HGETALL", bigKey).items())/2))}
	more := []string{"HSET", bigKey} // as a client, whom no limit stops from adding them
	for i := 200_000; i < 205_000; i++ {
		more = append(more, field(i), fieldValue)
	}
	db.do(more...)
	whole := db.try("HGETALL", bigKey)
	l.table("HGETALL", whole.refusal(), append(rows,
		same("205,000 fields", refused, verdict(whole, tooBig)),
		sized("Bytes that the error names", "10,548,899", 10_548_899, refusedSize(whole)))...)

	db.fillList("events", 300_000)
	whole = db.try("LRANGE", "events", "0", "-1")
	l.table("LRANGE of 300,000 items", "",
		same("0 -1", refused, verdict(whole, tooBig)),
		sized("Bytes that the error names", "14.1 MB", 14_100_009, refusedSize(whole)),
		same("Items read by -100 -1", count(100), count(len(db.do("LRANGE", "events", "-100", "-1").items()))))
}
