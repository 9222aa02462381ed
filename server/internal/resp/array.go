package resp

import (
	"bytes"
	"strconv"
)

// ArrayHeader reads the length of an array that a [Reply] wrote, -1 for a null
// one, and returns all that follows. redcon would walk everything inside it, and
// again at each level of nesting.
func ArrayHeader(array []byte) (n int, elements []byte) {
	line, elements, _ := bytes.Cut(array[1:], []byte("\r\n"))
	n, _ = strconv.Atoi(string(line))
	return n, elements
}
