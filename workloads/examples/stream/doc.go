// Package stream has a workload that tests the simulated network itself. Nodes send each other numbered
// bytes over TCP, under every default fault, and check what TCP promises:
//
//   - no byte is lost, repeated or changed;
//   - an end of file comes only after all that the peer wrote, and only if the peer closed or died;
//   - no connection waits for ever, although none has a deadline.
package stream
