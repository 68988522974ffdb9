package overlay

// speedPatches change nothing that a run can see.
func speedPatches() []patch {
	return []patch{
		// With one thread, a lock need only hold off the collector, and a state needs no atomic instruction.
		{"runtime", []hook{
			adds("runtime_speed.go"),
			first("lock2", "if simEngine != nil { getg().m.locks++; return }"),
			first("unlock2", "if simEngine != nil { simUnlock(); return }"),
			within("chansend chanrecv", "\tlock(&c.lock)", "\tgetg().m.locks++"),
			within("chansend chanrecv", "unlock(&c.lock)", "simUnlock()"),
			within("chanparkcommit", "unlock((*mutex)(chanLock))", "simUnlock()"),
			first("sellock", "getg().m.locks++; "+skip),
			first("selunlock", "simUnlock(); "+skip),
			within("selparkcommit", "var lastc *hchan", "if simUnlock(); true { return true }; $0"),
			first("casgstatus", "if gp.sim != nil && gp.bubble == nil && gp.atomicstatus.CompareAndSwap(oldval, newval) { return }"),
			first("wakep", "if simEngine != nil { return }"),
		}},
		{"internal/runtime/atomic", []hook{
			first("Uint8.Store Uint32.Store", "if true { u.value = value; return }"),
			first("Uint32.CompareAndSwap", "if u.value != old { return false } else if true { u.value = new; return true }"),
		}},

		// A goroutine that has ended leaves its grown stack to the next. The collector still frees it.
		{"runtime", []hook{within("gfput gfget", "!= uintptr(startingStackSize)", "> 16<<10")}},

		// A run touches fresh memory, and one fault for each small page is a tenth of its time.
		{"runtime", []hook{last("sysMapOS", "if simForked && debug.disablethp == 0 { sysHugePageOS(v, n) }")}},
	}
}
