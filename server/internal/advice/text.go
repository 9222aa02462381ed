package advice

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/fakestash/fakestash/limits"
)

// Bytes writes a size in the binary units that Upstash calls KB, MB and GB.
func Bytes(n int64) string {
	if n < limits.KiB {
		return humanize.Comma(n) + " bytes"
	}
	size := float64(n) / limits.KiB
	units := "KMGTPE"
	for size >= limits.KiB {
		size /= limits.KiB
		units = units[1:]
	}
	return fmt.Sprintf("%s %cB", strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0"), units[0])
}
