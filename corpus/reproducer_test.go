package corpus

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// format1 must read as sample in every release.
const format1 = `seedsweep reproducer 1
test    example.com/kv TestFailover/three_nodes
fails   assertion "acknowledged writes survive"
id      3f9a1c
noise   0@42,151@9001
rate    31 of 200
set     stall=100ms
set     leaks=true
env     GOGC=10
env     FLAGS="a=b c"

         draw size=3
 1.200s  do put key=0 delta=-7
 1.200s  fault crash a for 2s
 1.500s  [reader] do "scan all"
 1.500s  [reader] > do get key=1
 2.000s  fault drop a b for 1.5ms percent=30
13.400s  wait
`

func sample() *Reproducer {
	const ms = time.Millisecond
	drop := model.Fault{At: 2000 * ms, Kind: model.Drop, Nodes: []string{"a"}, Peers: []string{"b"}, For: 3 * ms / 2}
	drop.Set(model.DropPercent, 30)
	return &Reproducer{
		Package: "example.com/kv", Test: "TestFailover/three_nodes",
		Kind: model.Assertion, Name: "acknowledged writes survive", ID: "3f9a1c",
		Rate:     Rate{Failed: 31, Runs: 200},
		Settings: model.Settings{MaxLag: 100 * ms, Leaks: true, MaxBusy: 300_000_000, MaxWork: 2_000_000_000, Hang: 10 * time.Second, Memory: 2 << 30},
		Inputs:   Inputs{Env: []string{"GOGC=10", "FLAGS=a=b c"}},
		Scenario: model.Scenario{Noise: model.Recipe{{Seed: 42}, {Count: 151, Seed: 9001}}, Scripted: true, Steps: []model.Step{
			model.Draw{Value: model.Value{Name: "size", Value: 3}},
			model.Action{At: 1200 * ms, Name: "put", Values: []model.Value{{Name: "key"}, {Name: "delta", Value: -7}}},
			model.Fault{At: 1200 * ms, Kind: model.Crash, Nodes: []string{"a"}, For: 2000 * ms},
			model.Action{At: 1500 * ms, Lane: model.Lane{Caller: "reader"}, Name: "scan all"},
			model.Action{At: 1500 * ms, Lane: model.Lane{Caller: "reader", Depth: 1}, Name: "get", Values: []model.Value{{Name: "key", Value: 1}}},
			drop,
			model.Wait{At: 13400 * ms},
		}},
	}
}

// withoutLines clears what depends on a reproducer's layout.
func withoutLines(r *Reproducer) *Reproducer {
	for i, step := range r.Steps {
		switch step := step.(type) {
		case model.Action:
			step.Line = 0
			r.Steps[i] = step
		case model.Fault:
			step.Line = 0
			r.Steps[i] = step
		case model.Draw:
			step.Line = 0
			r.Steps[i] = step
		}
	}
	return r
}

func checkParses(t *testing.T, text string, want *Reproducer) {
	t.Helper()
	if got, err := ParseReproducer(text); err != nil || !reflect.DeepEqual(withoutLines(got), withoutLines(want)) {
		t.Fatalf("%s\ngave %+v, %v\nwant %+v", text, got, err, want)
	}
}

// sampleOfFormat1 has the only disk that there was.
func sampleOfFormat1() *Reproducer {
	r := sample()
	r.Settings.Disk = model.StrictDisk
	return r
}

func TestFormat1(t *testing.T) {
	checkParses(t, format1, sampleOfFormat1())
}

func TestFormat2(t *testing.T) {
	r := sample()
	r.Found, r.MarkedFixed = Rate{Failed: 3, Runs: 1000}, true
	r.Starts = []model.Start{{Call: "chaos"}, {Call: "repeat/reader", At: 1200 * time.Millisecond}}
	want := strings.NewReplacer(
		"reproducer 1", "reproducer 2",
		"of 200\n", "of 200\nfound   3 of 1000\nbegan   chaos=0s repeat/reader=1.2s\n",
		"c\"\n", "c\"\nfixed\n",
	).Replace(format1)
	if got := r.Format(); got != want {
		t.Errorf("got\n%s", got)
	}
	checkParses(t, want, r)
}

func TestLayoutChangesNothing(t *testing.T) {
	for _, text := range []string{
		"\ufeff" + format1,
		"# found on a Tuesday\n\n" + format1,
		strings.TrimSpace(format1),
		strings.ReplaceAll(format1, "\n", "\r\n"),
		strings.ReplaceAll(format1, "\n", "\r"),
		strings.ReplaceAll(format1, "  ", "\t"),
		strings.ReplaceAll(format1, "\n", "# a \"comment\n \t\n"),
		strings.NewReplacer("42,", "42 -> ", "1.200s", "1200ms", "key=0", "key = 0", "a for 2s", "for 2s a").Replace(format1),
	} {
		checkParses(t, text, sampleOfFormat1())
	}
}

func TestSecondTargetDependsOnTheKind(t *testing.T) {
	r, err := ParseReproducer(damageHeader + "0s fault cut a,b c,d\n0s fault stall a f,g+1\n0s fault flip a /x,y\n0s fault kill a f+2")
	want := []model.Step{
		model.Fault{Kind: model.Cut, Nodes: []string{"a", "b"}, Peers: []string{"c", "d"}, Line: 4},
		model.Fault{Kind: model.Stall, Nodes: []string{"a"}, Place: "f,g+1", Line: 5},
		model.Fault{Kind: model.Flip, Nodes: []string{"a"}, Path: "/x,y", Line: 6},
		model.Fault{Kind: model.Kill, Nodes: []string{"a"}, Place: "f+2", Line: 7},
	}
	if err != nil || !reflect.DeepEqual(r.Steps, want) {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestNoteIsAComment(t *testing.T) {
	r := sample()
	crash := r.Steps[2].(model.Fault)
	crash.Note = "loses\n3 writes\r"
	r.Steps[2] = crash
	if text := r.Format(); !strings.Contains(text, "for 2s  # loses 3 writes\n") {
		t.Errorf("got\n%s", text)
	}
	checkParses(t, r.Format(), sample())
}

func TestEverySettingSurvives(t *testing.T) {
	r := sample()
	r.Steps, r.Scripted = nil, false
	for _, field := range reflect.ValueOf(&r.Settings).Elem().Fields() {
		switch field.Kind() {
		case reflect.Bool:
			field.SetBool(true)
		case reflect.String:
			field.SetString(string(model.CommonDisk))
		default:
			field.SetInt(1234567)
		}
	}
	checkParses(t, r.Format(), r)
	r.Settings = model.Settings{}
	checkParses(t, r.Format(), r)
}

func FuzzNamesSurvive(f *testing.F) {
	for _, name := range []string{"", "crash", "wait", "do", "draw", "for", "a b#", "k=1", "a,b", "[x]", ">", `"`, `\`, "1s", "->", "\n", "\r", "\ufeff", "\u00a0", "\xff", "ключ"} {
		f.Add(name, int64(len(name)))
	}
	f.Add("x", int64(math.MaxInt64))
	f.Add("x", int64(math.MinInt64))
	f.Fuzz(func(t *testing.T, name string, n int64) {
		at, values := time.Duration(n&math.MaxInt64), []model.Value{{Name: name, Value: n}}
		r := &Reproducer{Package: name, Test: name, Kind: model.Kind(name), Name: name, ID: name, Scenario: model.Scenario{Noise: model.Recipe{{Seed: uint64(n)}}, Scripted: true, Steps: []model.Step{
			model.Draw{Value: values[0]},
			model.Action{At: at, Lane: model.Lane{Caller: name}, Name: name, Values: values},
			model.Fault{At: at, Kind: model.FaultKind("x" + name), Nodes: splitNodes(cmp.Or(name, "a")), For: at},
			model.Fault{At: at, Kind: model.Flip, Nodes: []string{"a"}, Path: path.Clean("/" + name), Parameters: [model.Parameters]model.Argument{model.FlipOffset: {Given: true, Value: int64(at)}}},
			model.Wait{At: at, Lane: model.Lane{Caller: name, Depth: 1}},
		}}}
		checkParses(t, r.Format(), r)
	})
}

func FuzzParseReproducer(f *testing.F) {
	f.Add(format1)
	f.Add("seedsweep reproducer 1\ntest p T\nnoise 7\nsteps seeded\nset memory=1 hang=1ns")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ParseReproducer(text)
		if err == nil {
			checkParses(t, r.Format(), r)
		} else if strings.ContainsAny(err.Error(), "\r\n") {
			t.Errorf("the error is not one line: %q", err)
		}
	})
}

func TestMistakesNameLineAndCause(t *testing.T) {
	for line, want := range map[string]string{
		"test a b":                             `a second "test" line`,
		"nois 7":                               `"nois" is neither a time`,
		"do put":                               "starts with its time",
		"[a] do put":                           "starts with its time",
		"3 do put":                             `"3" is not a time`,
		"-3s do put":                           `"-3s" is not a time`,
		"1s do put":                            "in order of time",
		"3s":                                   "missing after the time",
		"3s put key=1":                         `found "put" in place of "do ACTION"`,
		"3s do":                                `the name after "do" is missing`,
		"3s do key=1":                          `the name after "do" is missing`,
		"3s do put all":                        "needs double quotes",
		`3s do "put`:                           "is not closed",
		"3s do put key=":                       `the value of "key" is missing`,
		"3s do put key=x":                      "not a whole number",
		"3s [a do put":                         `"]" is missing`,
		"3s fault crash a for":                 `the time after "for" is missing`,
		"3s fault x for 1s for 2s":             `a second "for"`,
		"3s fault drop a pct=3":                `unknown parameter "pct"; the parameters of faults are ms, percent, jump_us, drift_ppm, count, offset, bit`,
		"3s fault crash":                       "names no node",
		`3s fault cut a ""`:                    "is empty",
		"3s fault flip a":                      "the path",
		"3s fault flip a f":                    "an absolute path",
		"3s fault cut a b c":                   `unexpected "c"`,
		"3s fault crash a b":                   "strikes one node",
		"3s fault kill a pass=2":               "a place, which is missing",
		"3s fault kill a through=20":           "needs an operation",
		"3s fault kill a file=/log":            "the count is missing",
		"3s fault kill a file=/a file=/b":      "one file",
		"3s fault kill a during_disk=1 file=f": "an absolute path",
		"3s fault skew a f+1":                  "strikes one node",
		"3s fault kill a,b":                    "strikes one node",
		"3s fault crash a percent=3":           `the fault "crash" has no parameter "percent"`,
		"3s fault drop a percent=3 percent=4":  `a second "percent"`,
		"3s fault drop a percent=500":          "percent is from 1 to 100",
		"3s fault flap a b ms=0":               "ms is from 1 to 60000",
		"3s fault skew a drift_ppm=-2000000":   "drift_ppm is from -50000 to 50000",
		"3s fault flip a /f bit=99":            "bit is from 0 to 7",
		"3s fault flip a /f offset=-1":         "offset is from 0",
		"3s fault read-error a count=0":        "count is from 1 to 1000",
		"3s [x] fault crash a":                 "a fault has no lane",
		"3s > fault crash a":                   "a fault has no lane",
		"> draw n=1":                           "a draw has no lane",
		"3s > wait":                            "no action above it",
		"3s wait n=1":                          "a wait has no values",
		"3s draw n=1":                          "a draw has no time",
		"draw":                                 "a draw has one value",
		"set speed=3":                          `unknown setting "speed"`,
		"set leaks=maybe":                      "neither true nor false",
		"env GOGC":                             "in place of name=value",
		"rate 3 of 2":                          "failures of runs",
		"steps seeded":                         "either",
		"fails assertion two words":            `unexpected "words"`,
	} {
		_, err := ParseReproducer("seedsweep reproducer 2\r\ntest p T\r\nnoise 7\r\n\r\n2s wait\r\n" + line)
		if e, ok := errors.AsType[*SyntaxError](err); !ok || e.Line != 6 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 6 and %s", line, err, want)
		}
	}
	for text, want := range map[string]string{
		"":                                   "not a reproducer",
		"package main":                       "not a reproducer",
		"\xff\xfes\x00":                      "UTF-16",
		"seedsweep reproducer 1\nnoise 1":    `"test PACKAGE TEST" is missing`,
		"seedsweep reproducer 1\ntest p T":   `"noise RECIPE" is missing`,
		"seedsweep reproducer 1\nnoise 1 2":  "line 2: bad recipe",
		"seedsweep reproducer 3 new\n@@ new": "has format 3, and this seedsweep reads up to format 2",
	} {
		if _, err := ParseReproducer(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestWhatTheShrinkerMayLeaveStillOpens(t *testing.T) {
	const want = "0.000s  fault drop a percent=1\n"
	r, err := ParseReproducer(damageHeader + "0s > wait\n0s fault drop a percent=0")
	if err != nil || r.Body() != want {
		t.Fatalf("format 1 gave %+v, %v", r, err)
	}
	drop := model.Fault{Kind: model.Drop, Nodes: []string{"a"}}
	drop.Set(model.DropPercent, 0)
	if got := FormatScript([]model.Step{model.Wait{Lane: model.Lane{Depth: 1}}, drop}); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestLargeFileIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.repro")
	if err := errors.Join(os.WriteFile(path, []byte(format1), 0o666), os.Truncate(path, MaxReproducerSize+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadReproducer(path); err == nil || err.Error() != path+": larger than the limit of 16 MiB" {
		t.Errorf("got %v", err)
	}
}

func TestParseRecipe(t *testing.T) {
	for text, want := range map[string]string{
		"42": "0@42", " 0@42 ": "0@42", "010": "0@10", "100_000": "0@100000", "18446744073709551615": "0@18446744073709551615",
		"0@42,151@9001": "0@42,151@9001", "0@42 -> 151@9001->0@1": "0@42,151@9001,0@1",
		"42h": "0@42h", "0@42h -> 151@9001": "0@42h,151@9001",
	} {
		if got, err := ParseRecipe(text); err != nil || FormatRecipe(got) != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"": "seed is missing", "0@": "seed is missing", "@1": "count is missing", "5@1": "first count must be 0",
		"1,2": "segment 1", "0@1,": "segment 2", "0@1@2": "not a whole number", "-1": "not a whole number",
		"0x10": "not a whole number", "_1": "not a whole number", "18446744073709551616": "64 bits",
		"h": "seed is missing", "42hh": "not a whole number", "0@1,2@3h": "only the first",
		strings.Repeat("0", MaxRecipeSize+1): "longer than",
	} {
		if _, err := ParseRecipe(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", clip(text), err, want)
		}
	}
}

func FuzzParseRecipe(f *testing.F) {
	f.Add("0@42 -> 151@9_001,3@4")
	f.Add("42")
	f.Add("0@42h,1@2")
	f.Fuzz(func(t *testing.T, text string) {
		recipe, err := ParseRecipe(text)
		if err != nil {
			return
		}
		if again, err := ParseRecipe(FormatRecipe(recipe)); err != nil || !slices.Equal(again, recipe) || recipe[0].Count != 0 {
			t.Errorf("%q gave %v, and then %v, %v", text, recipe, again, err)
		}
	})
}
