package printable

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestText(t *testing.T) {
	assert.Equal(t, `\x1b[2J\r\n\xff\u009b\u202e "é"`+"\ufffd", Text("\x1b[2J\r\n\xff\u009b\u202e \"é\"\ufffd"))
}

func TestCopyLeavesItsInputAlone(t *testing.T) {
	results := []struct{ Notes []string }{{[]string{"a\x1b\xff"}}}
	assert.Equal(t, `a\x1b\xff`, Copy(results)[0].Notes[0])
	assert.Equal(t, "a\x1b\xff", results[0].Notes[0])
}
