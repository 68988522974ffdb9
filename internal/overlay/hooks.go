package overlay

import (
	"embed"
	"slices"
	"strconv"

	"github.com/seedsweep/seedsweep/internal/engine/rt"
)

//go:embed hooks/*.txt
var hookFiles embed.FS

// A patch is the hooks of one package.
type patch struct {
	pkg   string
	hooks []hook
}

// skip makes a function without results do nothing. The "if" keeps the rest of it reachable.
const skip = "if true { return }"

// onePoint makes a function one scheduling point, however it is written inside.
const onePoint = "simPoint(); " + muted

const muted = "simMute(); defer simUnmute()"

func patches() []patch {
	return slices.Concat(runtimePatches(), speedPatches(), atomicPatches(), libraryPatches())
}

func runtimePatches() []patch {
	return []patch{
		{"runtime", []hook{
			adds("runtime_schedule.go runtime_time.go runtime_crash.go runtime_collector.go runtime_identity.go runtime_stubs.go runtime_stubs.s"),
			field("g", "sim *simG"),
			within("main", "gcenable()", "$0; simBoot()"),
			within("main", "fn := main_main", "fn := simMain"),
		}},

		// One thread, which a fork can copy whole.
		{"runtime", []hook{
			everywhere("proc.go", "const haveSysmon = ", "const haveSysmon = false && "),
			first("procresize", "nprocs = 1"),
			first("LockOSThread UnlockOSThread lockOSThread unlockOSThread startTemplateThread SetDefaultGOMAXPROCS", skip),
			first("newm", "simSecondThread()"),
			first("GOMAXPROCS", "if true { return simGOMAXPROCS(n) }"),
			first("NumCPU", "if true { return simCPUs }"),
			first("signal_enable", "simNotify(s); "+skip),
			first("signal_disable", "simStopNotifying(s); "+skip),
			first("signal_ignore", "simIgnore(s); "+skip),
			first("signal_ignored", "if true { return simIgnores(s) }"),
			first("signalWaitUntilIdle", "for simNotifying > 0 { Gosched() }; "+skip),
			first("os_sigpipe", "if getg().sim != nil { simEngine.BrokenPipe(); return }"),
			first("SetCPUProfileRate", `if hz != 0 { simRefuse("CPU profiling") }; `+skip),
			first("runtime_debug_WriteHeapDump", `simRefuse("dumping the heap"); `+skip),
			first("StartTrace", `if true { return simRefuse("execution tracing") }`),
		}},

		// The engine passes the turn.
		{"runtime", []hook{
			within("newproc1", "newg.bubble = callergp.bubble", "$0; if !parked { simAdopt(newg) }"),
			within("isSystemGoroutine", "return stringslite.HasPrefix(", "return !simExported(funcname(f)) && stringslite.HasPrefix("),
			last("newproc", "simPoint()"),
			first("runqput", "if simReady(gp) { return }"),
			checkWaitReasons,
			first("park_m", "sim := simParking(gp)"),
			within("park_m", "execute(gp, true)", "if sim != nil { sim.Parked = false }; $0"),
			within("park_m", "\tschedule()", "if sim != nil { simDispatch(sim, simBlocked) }; $0"),
			first("goexit0", "sim := gp.sim; gp.sim = nil"),
			within("goexit0", "\tschedule()", "if sim != nil { simDispatch(sim, simExited) }; $0"),
			first("coroswitch_m", "sim := gp.sim; gp.sim = nil"),
			within("coroswitch_m", "setGNoWB(&mp.curg, gnext)", "if sim != nil { gnext.sim, sim.Handle = sim, unsafe.Pointer(gnext) }; $0"),
			first("Gosched", "if simGosched() { return }"),
			first("goyield", "if getg().sim != nil { return }"),
			within("casgstatus", "if !gp.tracking {", "if true {"),
			first("chansend1 chanrecv1 chanrecv2 closechan selectgo selectnbsend selectnbrecv reflect_chansend reflect_chanrecv", "simChannelPoint()"),
			first("chanlen", "simPoint()"),
			within("waitq.dequeue", "if sgp.isSelect {", "if simDead(sgp.g) { continue }; $0"),
			within("notifyListNotifyOne", "readyWithTime(s, 4)", "dead := simDead(s.g); $0; if dead { notifyListNotifyOne(l) }"),
			within("poll_runtime_Semacquire sync_runtime_Semacquire", "waitReasonSemacquire", "waitReasonIOWait"),
			within("tracebacksomeothers", "if !showf(gp) {", "if simDead(gp) || !showf(gp) {"),
			first("syscall_Exit", "if getg().sim != nil { simSyscall(simExit, uintptr(code), 0, 0, 0, 0, 0) }"),
		}},

		// Time.
		{"runtime", []hook{
			field("timer", "sim *simTimer"),
			within("time_runtimeNow", "time_now()", "simNow()"),
			within("time_runtimeNano internal_sync_nanotime", "nanotime()", "simNano()"),
			everywhere("time_nofake.go", "//go:linkname nanotime\n", "//go:linkname nanotime runtime.hostNanotime\n"),
			first("timeSleep", "if simSleep(ns) { return }"),
			within("newTimer", "t.modify(", "simNewTimer(&t.timer); $0"),
			first("stopTimer resetTimer", "simPoint()"),
			first("timer.modify", "if t.sim != nil { return simSetTimer(t, when, period, f, arg) }"),
			first("timer.stop", "if t.sim != nil { return simSetTimer(t, 0, 0, nil, nil) }"),
			first("timer.maybeRunChan", "if t.sim != nil { simHeedTimer(t); simScheduler.PollTimer(t.sim); return }"),
			first("blockTimerChan", "if c.timer.sim != nil { simScheduler.AwaitTimer(c.timer.sim, 1); return }"),
			first("unblockTimerChan", "if c.timer.sim != nil { simHeedTimer(c.timer); simScheduler.AwaitTimer(c.timer.sim, -1); return }"),
		}},

		// Randomness.
		{"runtime", []hook{
			first("randinit", "startupRand = simStartupRand[:]"),
			first("rand", "if v, ok := simRandom(simForProgram); ok { return v }"),
			within("maps_rand", "rand()", "simRandomFor(simForMap)"),
			within("selectgo", "norder := 0", "$0; simOrder := simRandomFor(simForSelect)"),
			within("selectgo", "cheaprandn(", "simShuffle(&simOrder, "),
			// Stock Go queues on channels in the order of their addresses, which follow the collector's settings.
			within("selectgo", "for i := range lockorder {", "copy(lockorder, pollorder); for i := range lockorder[:0] {"),
			within("selectgo", "for i := len(lockorder) - 1; i >= 0;", "for i := -1; i >= 0;"),
			within("timer.maybeAdd", "cheaprand()", "uint32(simRandomFor(simForSelect))"),
			everywhere("rand.go", "//go:linkname cheaprand\n", "//go:linkname cheaprand runtime.hostCheaprand\n"),
			everywhere("rand.go", "//go:linkname cheaprandn\n", "//go:linkname cheaprandn runtime.hostCheaprandn\n"),
			first("vgetrandom", "if true { return -1, false }"),
			// The portable hash, or the order of maps would follow the processor's model.
			either(
				in("internal/runtime/maps", within("AlgInit", "initAlgAES()", "return; $0")),
				first("alginit", "if true { for i := range hashkey { hashkey[i] = uintptr(bootstrapRand()) }; return }"),
			),
		}},
		{"internal/runtime/maps", []hook{
			adds("maps.go"),
			everywhere("map.go", "typ.Hasher(", "SimHash(typ, "),
			everywhere("table.go", "typ.Hasher(", "SimHash(typ, "),
			everywhere("runtime.go", "typ.Hasher(", "SimHash(typ, "),
			first("runtime_mapaccess1_fast64", "if k := key; typ.Key.Pointers() { return runtime_mapaccess1(typ, m, abi.NoEscape(unsafe.Pointer(&k))) }"),
			first("runtime_mapaccess2_fast64", "if k := key; typ.Key.Pointers() { return runtime_mapaccess2(typ, m, abi.NoEscape(unsafe.Pointer(&k))) }"),
			first("runtime_mapassign_fast64ptr", "if k := key; true { return runtime_mapassign(typ, m, abi.NoEscape(unsafe.Pointer(&k))) }"),
		}},

		// The collector.
		{"runtime", []hook{
			wrapped("gcStart GC"),
			within("clearpools", "poolcleanup()", "simAgePools()"),
			everywhere("mgc*.go", "\tGosched()", "\tmcall(gosched_m)"),
			within("gcTrigger.test", "return gcController.heapLive.Load() >= trigger", "$0 || simOverLimit()"),
			within("gcControllerState.setGCPercent", "defaultHeapMinimum", "simHeapMinimum"),
			// Tiny objects would share a block, and so a fate, with neighbours that depend on when the last cycle ran.
			everywhere("malloc*.go", "c.tiny = uintptr(x)", "c.tiny = 0"),
			first("gcSweep", "simBeforeSweep()"),
			first("SetFinalizer", "if e := efaceOf(&obj); e.data != nil { simWatchObject(simWatch{object: e.data, typ: e._type, finalizer: finalizer}) }"),
			first("queuefinalizer", skip),
			within("AddCleanup", "addCleanup(", "simAddCleanup("),
			first("Cleanup.Stop", "if c.id != 0 { simStopped = append(simStopped, c.id) }; "+skip),
			first("internal_weak_runtime_registerWeakPointer", "simWatchObject(simWatch{object: p})"),
		}},

		// Coverage and races. The engine judges the detector's reports, so package testing hears of none.
		{"runtime", []hook{
			adds("runtime_instruments.go runtime_race.go runtime_norace.go"),
			first("goexit1", "simPublish(getg().sim)"),
			within("timer.unlockAndRun", "if gp.racectx != 0 {", "if false {"),
			rewriteFile("race.go", `func raceSymbolizeCode\(.*{`, "$0 simRacing();"),
			rewriteFile("race.go", `func (RaceErrors|race_Errors)\(\) int {`, "$0 if true { return 0 };"),
		}},

		// The program's source and environment.
		{"runtime", []hook{
			adds("runtime_program.go"),
			within("Frames.Next", "= file, int(line)", "= simSourcePath(file), int(line)"),
			within("Func.FileLine", "return fi.file,", "return simSourcePath(fi.file),"),
			within("Func.FileLine", "return file,", "return simSourcePath(file),"),
		}},

		// System calls that do not come through package syscall.
		{"runtime", []hook{
			adds("runtime_filter.go runtime_filter_amd64.go runtime_filter_arm64.go runtime_c.go"),
			first("cgocall", "simStack := simTakeCStack()"),
			within("cgocall", "errno := asmcgocall(fn, arg)", "simResumeC(simStack); $0; simSuspendC()"),
			within("cgocall", "KeepAlive(fn)", "simFreeCStack(simStack); $0"),
			first("cgocallbackg", "simSP := simSuspendC()"),
			within("cgocallbackg", "if gp.nocgocallback {", "if gp.nocgocallback && !simIsOwnCallback(fn) {"),
			last("cgocallbackg", "simResumeC(simSP)"),
			within("unwindm", "sched.sp = *(*uintptr)(unsafe.Pointer(sched.sp + alignUp(sys.MinFrameSize, sys.StackAlign)))", "if simEngine == nil { $0 }"),
			first("sighandler", "if simTrapped(sig, &sigctxt{info, ctxt}) { return }"),
		}},
		{"runtime/race", []hook{adds("race.go")}},
		{"runtime/cgo", []hook{adds("constructors_linux.c calls_linux.c cgo_linux.go")}},

		// Verdicts.
		{"runtime", []hook{
			field("_panic", "simValue any; simPC uintptr"),
			within("gopanic", "p.arg = e", "$0; p.simValue, p.simPC = e, sys.GetCallerPC(); simPanicking(e)"),
			within("gopanic", "preprintpanics(&p)", "$0; simPanicked(&p)"),
			within("newstack", `throw("stack overflow")`, "simFatalCause = simOverflow; $0"),
			within("throw fatal", `print("fatal error: ")`, "simFatal(s); $0"),
			first("sighandler", "if simSignal(sig, &sigctxt{info, ctxt}, gp) { return }"),
			within("sighandler", "mp.throwing = throwTypeRuntime", "simFatalSignal(sig, c, gp); $0"),
			first("writeErrData", "if simPrint(data, n) { return }"),
		}},
	}
}

func libraryPatches() []patch {
	return []patch{
		{"sync", []hook{
			adds("links.go sync.go"),
			wrapped("Mutex.* RWMutex.Lock RWMutex.TryLock RWMutex.Unlock RWMutex.RLock RWMutex.TryRLock RWMutex.RUnlock"),
			everywhere("rwmutex.go", "atomic.Int32", "atomic.SimInt32"),
			within("RWMutex.Lock", "rw.w.Lock()", "rw.w.LockStock()"),
			within("RWMutex.TryLock", "rw.w.TryLock()", "rw.w.TryLockStock()"),
			within("RWMutex.TryLock RWMutex.Unlock", "rw.w.Unlock()", "rw.w.UnlockStock()"),
			first("Cond.Wait Cond.Signal Cond.Broadcast", "simPoint()"),
			within("Cond.Wait", "c.L.Unlock()", "simMute(); $0; simUnmute()"),
			first("WaitGroup.Add WaitGroup.Wait", onePoint),
			first("Map.Load Map.Store Map.Clear Map.LoadOrStore Map.LoadAndDelete Map.Delete Map.Swap Map.CompareAndSwap Map.CompareAndDelete", onePoint),
			// A pool takes the same steps whether or not it has something.
			first("Pool.Get Pool.Put", muted),
		}},
		{"internal/sync", []hook{adds("hasher.go"), everywhere("hashtriemap.go", "mapType.Hasher", "simHasher(mapType)")}},
		{"hash/maphash", []hook{adds("hasher.go"), everywhere("*.go", "(*abi.MapType)(unsafe.Pointer(mTyp)).Hasher", "simHasher((*abi.MapType)(unsafe.Pointer(mTyp)))")}},
		{"unique", []hook{adds("links.go"), first("Make canonMap.cleanup", muted)}},
		// Only on amd64 does crypto/tls import this, and a program must have the same scheduling points on arm64.
		{"vendor/golang.org/x/sys/cpu", []hook{adds("links.go"), first("processOptions", muted)}},
		{"context", []hook{
			adds("links.go"),
			field("afterFuncCtx", "process int"),
			within("AfterFunc", "&afterFuncCtx{", "$0 process: simProcessID(),"),
			within("afterFuncCtx.cancel", "go a.f()", "simSpawnOn(a.process); $0"),
		}},
		{"time", []hook{adds("links.go"), first("Now Since Until", "simClockRead()")}},

		{"syscall", []hook{
			adds("links.go refuse.go syscall.go"),
			first("Syscall", "if true { return simCall(trap, a1, a2, a3, 0, 0, 0) }"),
			first("Syscall6 RawSyscall6", "if true { return simCall(trap, a1, a2, a3, a4, a5, a6) }"),
			everywhere("zsyscall_*.go", "rawSyscallNoError(", "simCallNoError("),
			first("AllThreadsSyscall", "if true { return simCall(trap, a1, a2, a3, 0, 0, 0) }"),
			first("AllThreadsSyscall6", "if true { return simCall(trap, a1, a2, a3, a4, a5, a6) }"),
			everywhere("syscall_linux_amd64.go", ":= gettimeofday(", ":= simGettimeofday("),
			first("forkExec", "if true { return simForkExec(argv0, argv, attr) }"),
			first("Exec", `if true { return simRefuse("replacing the process with another program") }`),
			first("Getenv Setenv Unsetenv Clearenv Environ", "simEnvironEnter(); defer simUnmute()"),
			first("Getenv", "simVariable(simRead, key)"),
			first("Environ", `simVariable(simList, "")`),
			first("Setenv Unsetenv", "simVariable(simSet, key)"),
			first("Clearenv", `simVariable(simClear, "")`),
		}},
		{"internal/syscall/unix", []hook{first("Fcntl", "if v, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), uintptr(cmd), uintptr(arg)); errno != 0 { return -1, errno } else if true { return int(v), nil }")}},
		{"os", []hook{
			adds("os.go"),
			first("File.Write", "if f != nil && f.name == "+strconv.Quote(rt.AssertionsFile)+" { simAssertion(b); return len(b), nil }"),
			first("Exit", "syscall.Exit(code)"),
			first("pidfdWorks", "if true { return false }"),
		}},
		{"os/exec", []hook{adds("exec.go"), either(first("lookPath", "if true { return simLookPath(file) }"), first("LookPath", "if true { return simLookPath(file) }"))}},
		{"os/signal", []hook{
			adds("links.go signal.go"),
			first("loop", skip),
			first("Notify", "defer simNotified()"),
			field("handler", "process int"),
			within("Notify", "new(handler)", "&handler{process: simProcessID()}"),
			first("handler.want", "if h.process != simProcessID() { return false }"),
		}},
		{"internal/poll", []hook{
			adds("links.go poll.go"),
			within("pollDesc.init", "serverInit.Do(runtime_pollServerInit)", ""),
			within("pollDesc.init pollDesc.prepare pollDesc.wait", "= runtime_poll", "= simPoll"),
			within("pollDesc.close pollDesc.evict setDeadlineImpl", "\truntime_poll", "\tsimPoll"),
			wrapped("FD.readLock FD.writeLock"),
			last("FD.readUnlock FD.writeUnlock", "fd.simUnlocked()"),
			within("fdMutex.rwlock", "runtime_Semacquire(", "mu.simContended(); $0"),
			within("FD.Close", "runtime_Semacquire(&fd.csema)", "fd.simAwaitUsers()"),
		}},
		{"net", []hook{
			adds("net.go"),
			first("Resolver.lookupIPAddr", "if r.simResolves(host) { return simLookup(ctx, network, host) }"),
			first("Resolver.LookupHost", "if r.simResolves(host) { return simLookupHost(ctx, host) }"),
			first("interfaceTable", "if true { return simInterfaces(ifindex), nil }"),
			first("interfaceAddrTable", "if true { return simAddresses(ifi), nil }"),
			first("ipStackCapabilities.probe", "p.ipv4Enabled, p.ipv6Enabled, p.ipv4MappedIPv6Enabled = true, true, true; "+skip),
		}},
		{"net/http", []hook{
			adds("links.go http.go"),
			field("Transport", "sim simTransports"),
			first("Transport.roundTrip Transport.CloseIdleConnections Transport.CancelRequest", "t = t.simOwn()"),
			within("Transport.alternateRoundTripper", "return altProto[", "if shared := t.simRegistered(req.URL.Scheme); shared != nil { return shared }; $0"),
		}},
		{"internal/coverage/cfile", []hook{adds("cover.go"), first("InitHook", "if !istest { simOfferProfile(); return }")}},
		{"runtime/pprof", []hook{adds("refuse.go"), first("StartCPUProfile", `if true { return simRefuse("CPU profiling") }`)}},

		{"testing", []hook{
			adds("testing.go"),
			field("common", "sim simTest"),
			within("M.Run", "testRan, testOk := runTests(", "m.simChoose(); $0"),
			within("M.Run", "m.stopAlarm()", "m.simDone(); $0"),
			within("T.Run", "if !ok ||", "if !ok || !t.simSelects(testName) ||"),
			within("F.Fuzz", "fullName(nil, name); ok", "$0 && f.simSelects(name)"),
			within("M.writeProfiles", "coverReport()", ""), // see simChoose
			first("tRunner", "t.simStarted()"),
			first("fRunner", "f.simStarted()"),
			first("runExample", "simExampleStarted(eg.Name)"),
			within("InternalExample.processRunResult", `if fail != "" ||`, "simExampleEnded(eg.Name, fail, finished); $0"),
			within("fRunner", "\tf.Fail()", "simPanicking = true; $0; simPanicking = false"),
			within("tRunner", "\tt.Fail()", "simPanicking = true; $0; simPanicking = false"),
			first("common.Errorf common.Fatalf", "simFormatting(format)"),
			first("common.Error common.Fatal", "simSaying(args)"),
			first("common.log", "simLogged(s)"),
			first("common.Fail", "c.simFailing()"),
			first("common.SkipNow", "c.simSkipping()"),
		}},
		{"internal/fuzz", []hook{rewriteFile("trace.go", `//go:linkname .*`, "")}}, // see edges.go among the hooks
		{engineRoot, []hook{adds("engine.go edges.go"), injectEngine, nameCalls}},
	}
}
