package cli

import "golang.org/x/sys/unix"

// preferHugePages asks for huge pages behind some memory. A kernel that has none gives small ones.
func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
