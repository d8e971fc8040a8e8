package dataset

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages asks for large pages under a long column. Filling it would otherwise
// spend more time on page faults than on copying.
func adviseHugePages(values []float64) {
	const hugePage = 2 << 20
	memory := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*cap(values))
	if len(memory) >= 2*hugePage {
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice
	}
}
