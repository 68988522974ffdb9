package stores

import "testing"

func TestWhatAKeyMayHold(t *testing.T) {
	writes := []string{"1", "2", "", "4"}
	for _, c := range []struct {
		acknowledged int
		read, broken string
	}{
		{0, "", ""}, {0, "1", ""},
		{2, "1", Survive}, {2, "2", ""}, {2, "", ""}, {2, "4", ""},
		{3, "2", Survive}, {3, "", ""},
		{4, "", Survive}, {4, "4", ""}, {4, "4\x00", Intact},
	} {
		h := history{writes, c.acknowledged}
		if got := h.broken(c.read); got != c.broken {
			t.Errorf("reading %q after %d acknowledged writes breaks %q, want %q", c.read, c.acknowledged, got, c.broken)
		}
	}
}
