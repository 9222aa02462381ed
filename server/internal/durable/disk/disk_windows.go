package disk

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	// Windows syncs only what is open for writing, and opens a folder so only with this flag.
	dirFlags     = os.O_RDWR | windows.O_FILE_FLAG_BACKUP_SEMANTICS
	errNoDirSync = windows.ERROR_INVALID_FUNCTION
)

// flush hands the changed pages of a map to its file.
func flush(mapped []byte) error {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(mapped)))
	return os.NewSyscallError("FlushViewOfFile", windows.FlushViewOfFile(start, uintptr(len(mapped))))
}
