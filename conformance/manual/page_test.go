package manual

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

const root = "../.."

// codeBlock captures a fenced block's language and text.
var codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
