// Package model holds the values that every part of seedsweep speaks of: recipes, steps, settings and failures.
package model
