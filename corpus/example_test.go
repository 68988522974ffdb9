package corpus_test

import (
	"fmt"
	"log"

	"github.com/seedsweep/seedsweep/corpus"
)

func ExampleParseRecipe() {
	for _, text := range []string{"42", "0@42 -> 151@9001"} {
		recipe, err := corpus.ParseRecipe(text)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(corpus.FormatRecipe(recipe))
	}
	// Output:
	// 0@42
	// 0@42,151@9001
}

func ExampleParseReproducer() {
	r, err := corpus.ParseReproducer(`seedsweep reproducer 2
test    example.com/kv TestFailover
fails   assertion "acknowledged writes survive"
noise   0

1.000s  do put key=0
1.001s  fault crash a for 1ms
2.000s  wait
`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Package, r.Test)
	fmt.Println(corpus.CountSteps(r.Steps), "actions and faults")
	// Output:
	// example.com/kv TestFailover
	// 2 actions and faults
}

// Format tidies a reproducer that a person wrote.
func ExampleReproducer_Format() {
	r, err := corpus.ParseReproducer(`seedsweep reproducer 2
test example.com/kv TestFailover
noise 42
1s do put key=0
1.5s fault crash a for 1ms
`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(r.Format())
	// Output:
	// seedsweep reproducer 2
	// test    example.com/kv TestFailover
	// noise   0@42
	//
	// 1.000s  do put key=0
	// 1.500s  fault crash a for 1ms
}
