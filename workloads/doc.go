// Package workloads has ready-made workloads, each with its clients and its checks.
//
// Start your system and its faults, and then call one of [Register], [Set], [Log], [Transactions] and [Lock]. It starts
// clients on nodes of their own, drives them with [sim.World.Repeat], ends the faults, waits for the system to recover,
// and checks all that the clients saw. The system must start out empty.
//
// Each workload takes a connect function. That is called on a client's node, with the client's number from zero, before
// its first operation and again after each error. The workload never closes what it returns. An error from an operation
// means that it may or may not have happened, unless it matches [ErrRejected].
//
// docs/ready-made.md is the guide.
package workloads

import (
	"errors"

	"github.com/seedsweep/seedsweep/history"
	"github.com/seedsweep/seedsweep/workloads/internal/check"
)

// ErrRejected marks the error of an operation that has not happened and never will. A timeout does not show that.
var ErrRejected = errors.New("rejected")

// The names of the assertions, for explorer.Expect.
const (
	// Every workload makes these two.
	Recovers           = "every client's operations succeed once the faults are over"
	NothingFromNowhere = check.NothingFromNowhere

	// Of [Register].
	Linearizable      = history.Linearizable
	WritesSurvive     = check.WritesSurvive
	SessionsGoForward = check.SessionsGoForward
	Converges         = "all clients come to read the same values"

	// Of [Set].
	ElementsSurvive = check.ElementsSurvive
	ElementsStay    = check.ElementsStay

	// Of [Log].
	OneRecordAtAnOffset = check.OneRecordAtAnOffset
	RecordsAppearOnce   = check.RecordsAppearOnce
	RecordsKeepOrder    = check.RecordsKeepOrder
	RecordsSurvive      = check.RecordsSurvive

	// Of [Transactions].
	OwnWrites          = check.OwnWrites
	NoWriteCycle       = check.NoWriteCycle
	NoAbortedRead      = check.NoAbortedRead
	NoIntermediateRead = check.NoIntermediateRead
	NoCircularFlow     = check.NoCircularFlow
	NoLostUpdate       = check.NoLostUpdate
	NoReadSkew         = check.NoReadSkew
	NoWriteSkew        = check.NoWriteSkew
	CommitsShow        = check.CommitsShow
	RealTimeOrder      = check.RealTimeOrder

	// Of [Lock].
	OneHolder  = check.OneHolder
	TokensGrow = check.TokensGrow
)
