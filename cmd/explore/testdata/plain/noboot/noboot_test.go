package noboot

import (
	"log"
	"testing"
)

func TestMain(m *testing.M) { log.Fatal("DATABASE is not set") }

func TestNever(t *testing.T) {}
