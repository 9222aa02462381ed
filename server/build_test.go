package server_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each generic function that a user's package compiles again costs over half a millisecond after every edit.
func TestUsersCompileFewOfOurGenerics(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	archive, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", "./testdata/user").Output()
	require.NoError(t, err)
	symbols, err := exec.CommandContext(t.Context(), "go", "tool", "nm", strings.TrimSpace(string(archive))).Output()
	require.NoError(t, err)
	var generic []string
	for line := range strings.Lines(string(symbols)) {
		if strings.Contains(line, " T ") && strings.Contains(line, "[") {
			generic = append(generic, line)
		}
	}
	require.Less(t, len(generic), 200, "see core in server.go:\n%.5000s", strings.Join(generic, ""))
}
