// Package sockets tests what socket(7), ip(7), ipv6(7), tcp(7), udp(7), unix(7) and pipe(7) promise, on loopback.
package sockets
