// Package files tests the calls on files and directories, in a temporary directory.
package files
