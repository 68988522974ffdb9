// Package grpc has a workload for google.golang.org/grpc: a client node checks and watches the health
// service of a server node, while the workload changes what that reports.
package grpc
