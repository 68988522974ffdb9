// Package enginetest holds the engine's own tests. They build the packages under testdata with the
// overlay and judge their runs from outside.
//
// A test there must pass every seed and hit each of its goals, unless a comment above it says otherwise:
//
//	//want KIND TEXT       every seed fails in this way, with TEXT in the message
//	//sometimes KIND TEXT  some seeds do, and the rest pass
//	//cannot TEXT          no seed can be judged, with TEXT in the error
//	//guilty FUNCTION      the first stack of each failure has this function
//	//set NAME VALUE       seeds, stall, leaks, steps, hang, timeout or memory
//
// Every run is also repeated under another collector setting, traced, and must do just the same.
package enginetest
