// Command echo logs its start, and on port 7000 sends its host name and then whatever it gets.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
)

func main() {
	name := os.Getenv("HOSTNAME")
	listener, err := net.Listen("tcp", ":7000")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("hello from", name)
	for {
		conn, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go func() {
			defer conn.Close()
			fmt.Fprintln(conn, name)
			_, _ = io.Copy(conn, conn)
		}()
	}
}
