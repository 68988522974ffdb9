//go:build !linux

package build

import "os"

// Nothing is built where the simulation does not run, so nothing needs a lock.

func lockShared(*os.File)            {}
func tryLockExclusive(*os.File) bool { return false }
