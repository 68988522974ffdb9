package plan

import (
	"regexp"
	"testing"
)

func TestPatternMatchesAsGoTestDoes(t *testing.T) {
	for _, c := range []struct {
		pattern, name   string
		enters, selects bool
	}{
		{"Put", "TestPutGet", true, true},
		{"^TestPut$", "TestPutGet", false, false},
		{"testput", "TestPut", false, false},
		{" TestPut/ ", "TestPut", true, true},
		{"TestPut", "TestPut/big", true, true},
		{"TestPut/big", "TestPut", true, false},
		{"TestPut/big", "TestPut/small", false, false},
		{"/big value", "TestPut/big_value", true, true},
		{"TestPut/big|TestGet", "TestGet", true, true},
		{"TestPut/big|TestGet", "TestPut/TestGet", false, false},
		{"Test(Put|Get)/a", "TestGet/a", true, true},
		{"Test[/|P]ut", "TestPut", true, true},
		{regexp.QuoteMeta("TestPut/a+b(1)|[c"), "TestPut/a+b(1)|[c", true, true},
	} {
		p, err := ParsePattern(c.pattern)
		if err != nil {
			t.Errorf("%q: %v", c.pattern, err)
		} else if enters, selects := p.enters(c.name), p.selects(c.name); enters != c.enters || selects != c.selects {
			t.Errorf("%q on %s: enters %v, selects %v; want %v, %v", c.pattern, c.name, enters, selects, c.enters, c.selects)
		}
	}
}

func TestSubtestNameSurvivesQuoting(t *testing.T) {
	const name = `^a+b\(1)$`
	for _, text := range []string{regexp.QuoteMeta(name), "^" + regexp.QuoteMeta(name) + "$"} {
		p, err := ParsePattern("TestX/" + text)
		if err != nil {
			t.Fatal(err)
		}
		if got := spelledBy(p.alternatives[0][1]); got != name {
			t.Errorf("%s spells %q, want %q", text, got, name)
		}
	}
}
