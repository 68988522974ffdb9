package site

import (
	"strings"
	"testing"
)

// keyOf returns the key of the call of fail that is marked with a comment in a function's body.
func keyOf(t *testing.T, body string) string {
	t.Helper()
	text := "package p\n\nfunc f() {\n" + body + "\n}\n"
	before, _, _ := strings.Cut(text, "/*here*/")
	index := NewIndex(func(string) Table { return Parse([]byte(text)) })
	s, ok := index.At("p.go", strings.Count(before, "\n")+1, "fail")
	if !ok {
		t.Fatalf("no site in:\n%s", text)
	}
	return s.Key
}

func TestKeys(t *testing.T) {
	const put, get = "err := put(0x1f)\n", "err = get()\n"
	const check, other = "if err != nil {\n/*here*/ fail(err)\n}\n", "if err != nil {\nfail(err)\n}\n"
	for name, c := range map[string]struct {
		a, b string
		same bool
	}{
		"formatting":             {put + check, "err := put(\n0X1F,\n) // why\r\nif (err != nil) { /*here*/ fail(err) }", true},
		"a check added above":    {put + check, get + other + put + check, true},
		"a statement in between": {put + check, put + "log(1)\n" + check, true},
		"an unguarded call":      {put + "/*here*/ fail(err)", get + "fail(err)\n" + put + "/*here*/ fail(err)", true},
		"a closure's body":       {"/*here*/ fail(func() {\na()\n})", "/*here*/ fail(func() {\nb()\n})", true},
		"another error":          {put + check, get + check, false},
		"the second of two":      {put + check, put + other + put + check, false},
		"another guard":          {"if a > 1 { /*here*/ fail() }", "if a > 2 { /*here*/ fail() }", false},
		"else":                   {"if a { /*here*/ fail() }", "if a {\n} else { /*here*/ fail() }", false},
		"another case":           {"switch a {\ncase 1: /*here*/ fail()\n}", "switch a {\ncase 2: /*here*/ fail()\n}", false},
	} {
		same := keyOf(t, c.a) == keyOf(t, c.b)
		if same != c.same {
			t.Errorf("%s: the keys are the same: %v", name, same)
		}
	}
}
