package dense

import "unsafe"

// View returns b as a string without copying it. The bytes of b must not change
// while the string, or any part of it, is in use.
//
// View is for a buffer that will be reused, such as a command's arguments. Whoever
// stores the string must drop it before that happens, or else store a copy.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Freeze is [View] for bytes that never change again, so the string may be kept for
// any time. The caller may still append to b.
func Freeze(b []byte) string { return View(b) }
