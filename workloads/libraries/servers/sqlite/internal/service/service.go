// Package service is an ordinary HTTP service on SQLite, which knows nothing of the simulation.
// It keeps a set of notes: PUT /notes/NAME adds one, and GET /notes lists them. It also has transactions on a table of pairs.
package service

import (
	"database/sql"
	"flag"
	"fmt"
	"log"
	"net/http"
)

// Main serves until the process ends. The format takes the file, the journal mode and the synchronous
// setting, and gives the driver's data source name.
func Main(driver, format string) {
	address := flag.String("listen", ":80", "the address to listen on")
	file := flag.String("db", "notes.db", "the database file")
	journal := flag.String("journal", "WAL", "SQLite's journal_mode")
	synchronous := flag.String("synchronous", "FULL", "SQLite's synchronous setting")
	flag.Parse()

	db, err := sql.Open(driver, fmt.Sprintf(format, *file, *journal, *synchronous))
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxOpenConns(4)
	if _, err := db.Exec(`CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, body BLOB);
		CREATE TABLE IF NOT EXISTS pairs (key TEXT PRIMARY KEY, value TEXT)`); err != nil {
		log.Fatal(err)
	}

	http.HandleFunc("PUT /notes/{name}", func(w http.ResponseWriter, r *http.Request) {
		// Notes of a kilobyte soon make a transaction span several pages.
		_, err := db.ExecContext(r.Context(), `INSERT OR REPLACE INTO notes VALUES (?, randomblob(1000))`, r.PathValue("name"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	http.HandleFunc("GET /notes", query(db, `SELECT coalesce(group_concat(name, ' '), '') FROM notes`))
	http.HandleFunc("GET /integrity", query(db, `PRAGMA integrity_check(1)`))
	serveTransactions(db)
	log.Fatal(http.ListenAndServe(*address, nil))
}

// query answers with the one value that a statement gives.
func query(db *sql.DB, statement string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var value string
		if err := db.QueryRowContext(r.Context(), statement).Scan(&value); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		fmt.Fprint(w, value)
	}
}
