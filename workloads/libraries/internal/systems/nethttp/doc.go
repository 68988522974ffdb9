// Package nethttp has workloads for net/http: a client node posts to server nodes, which echo.
package nethttp
