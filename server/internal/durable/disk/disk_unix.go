//go:build unix

package disk

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// On macOS, [os.File.Sync] also empties the drive's cache, which fsync does not.

const (
	dirFlags     = os.O_RDONLY
	errNoDirSync = unix.EINVAL
)

// flush hands the changed pages of a map to its file.
func flush(mapped []byte) error {
	if runtime.GOOS == "linux" {
		return nil // fsync covers them, so this would only sync twice
	}
	return os.NewSyscallError("msync", unix.Msync(mapped, unix.MS_SYNC))
}
