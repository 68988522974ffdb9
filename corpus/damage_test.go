package corpus

import (
	"reflect"
	"strings"
	"testing"

	"github.com/seedsweep/seedsweep/internal/model"
)

const damageHeader = "seedsweep reproducer 1\ntest p T\nnoise 0\n"

func TestDamageStaysWithItsStep(t *testing.T) {
	script := []model.Step{
		model.Action{Name: "damage"},
		model.Loss{Damage: []model.Damage{{Node: "a", Earlier: 1, Kind: "forget", Path: "/", Back: 2}}},
		model.Fault{At: 1e9, Kind: model.Crash, Nodes: []string{"a"}, Damage: []model.Damage{
			{Node: "a", Kind: "cut", Path: "/my #1 log", Back: 1, From: 7},
			{Node: "a", Kind: "lose", Path: "/f", Back: 3, From: 512, To: 1024},
		}},
	}
	r, err := ParseReproducer(damageHeader + FormatScript(script))
	if err != nil || !reflect.DeepEqual(withoutLines(r).Steps, script) {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestDamageBelowADrawIsALoss(t *testing.T) {
	want := []model.Step{model.Draw{Value: model.Value{Name: "n", Value: 1}}, model.Loss{Damage: []model.Damage{{Node: "a", Kind: "cut", Path: "/f", Back: 1}}}}
	r, err := ParseReproducer(damageHeader + "draw n=1\ndamage a cut /f")
	if err != nil || !reflect.DeepEqual(withoutLines(r).Steps, want) {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestMistakesInDamage(t *testing.T) {
	for text, want := range map[string]string{
		"damage a cut /f":                             "line 4: damage goes below",
		"1s wait\ndamage a cut /f":                    "line 5: a wait cuts no power",
		"1s fault kill a\ndamage a cut /f":            `line 5: the fault "kill" cuts no power`,
		"1s fault crash a\ndamage b cut /f":           `line 5: the crash above is of "a"`,
		"1s fault crash a\ndamage a cut /f earlier=1": "line 5: the crash above cuts the power once",
		"1s do x\ndamage a cut f":                     "an absolute path",
		"1s do x\ndamage a forget /d/":                `write "/d"`,
		"1s do x\ndamage a cut /":                     "is a directory",
		"1s do x\ndamage a cut /f back=1 back=2":      `a second "back"`,
		"1s do x\ndamage a cut /f to=9":               `only "lose"`,
		"1s do x\ndamage a forget /d from=9":          `"forget" has no`,
		"1s do x\ndamage a rot /f":                    "not one of forget",
		"hold kv.Put":                                 "a function and a line",
		"1s do x\ndamage a cut":                       "the path is missing",
		"1s do x\ndamage a cut /f back=0":             "cannot be",
		"1s do x\ndamage a cut /f length=1":           "not one of back",
	} {
		if _, err := ParseReproducer(damageHeader + text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestNoiseAndKnownLinesSurvive(t *testing.T) {
	for _, link := range []string{"https://example.com/bugs?id=1#c2", "see the wiki", `"`} {
		want := &Reproducer{Package: "p", Test: "T", Settings: impliedSettings, Accepted: link, Scenario: model.Scenario{Noise: model.Recipe{{}}, Scripted: true, Fixed: model.FixedSchedule | model.FixedDelays, Exceptions: []model.Exception{
			model.Delay{From: "a", To: "b", For: 5e6, Packet: 3},
			model.Switch{Goroutine: "a#2.1", Next: "for", Position: model.Position{Point: 3, Stop: 1}},
		}, Holds: []model.Hold{{Place: "kv.(*DB[...]).Put+3"}}}}
		if got, err := ParseReproducer(want.Format()); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v from\n%s", got, err, want.Format())
		}
	}
}
