package build

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/internal/model"
)

func TestListFindsAllThatGoTestRunsAndOrphans(t *testing.T) {
	dir := writeModule(t,
		"m_test.go", "package m\n\nimport \"testing\"\n\nfunc FuzzA(*testing.F) {}\nfunc Fuzzy() {}\nfunc ExampleIdle() {}\n\n"+
			"func Example_a() {\n// Output: a\n}\n\nfunc Example() {\n// Output:\n}\n",
		"bare/bare.go", "package bare\n",
		"orphan/orphan.go", "package orphan\n",
		"orphan/testdata/seedsweep/TestGone/a.repro", "",
	)
	toolchain, err := Find(t.Context(), dir, Options{}, zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	packages, err := toolchain.List(t.Context(), []string{"./..."})
	if err != nil || len(packages) != 2 {
		t.Fatalf("got %d packages: %v", len(packages), err)
	}
	if testNames(packages[0]) != "Example Example_a FuzzA" || packages[0].NoTests || !packages[1].NoTests {
		t.Errorf("got %+v and %+v", packages[0], packages[1])
	}
	_, err = One(t.Context(), dir, "./orphan", Options{}, zap.NewNop())
	if err == nil || !strings.Contains(err.Error(), "not one package with tests") {
		t.Errorf("building a package without tests: %v", err)
	}
}

func TestSitesAreThoseOfTheBuild(t *testing.T) {
	dir := writeModule(t, "m_test.go", "package m_test\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) { t.Fail() }\n")
	b, err := One(t.Context(), dir, ".", Options{}, zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	err = os.WriteFile(filepath.Join(dir, "m_test.go"), []byte("half an edit"), 0o666)
	if err != nil {
		t.Fatal(err)
	}
	_, ok := b.Code().Sites.At("example.com/m/m_test.go", 5, "Fail")
	if !ok {
		t.Error("an edit after the build lost a site")
	}
}

func TestARecordedBuildKeepsItsFlags(t *testing.T) {
	o, err := Options{Experiment: "arenas"}.withFlags(splitWords(`-tags=x --tags=b,a -v -p=1 '-ldflags=-X "a.b=c d"' -short -race -race=false`))
	if err != nil || o.Race {
		t.Fatalf("race is %v: %v", o.Race, err)
	}
	recorded := corpus.Build{Flags: o.recorded()}
	want := []string{`GOFLAGS=-tags=a,b '-ldflags=-X "a.b=c d"' -short`, "GOEXPERIMENT=arenas"}
	goflags, experiment := recorded.GoEnv()
	if got := []string{"GOFLAGS=" + goflags, "GOEXPERIMENT=" + experiment}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	again := OptionsOf(recorded, model.Settings{}).recorded()
	if !slices.Equal(again, recorded.Flags) {
		t.Errorf("%q came back as %q", recorded.Flags, again)
	}
}
