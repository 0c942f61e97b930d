#include "sql/database.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/replace.h"
#include "base/spill_file.h"
#include "base/temp_name.h"
#include "sql/aggregates.h"
#include "sql/extract_arg.h"
#include "sql/file.h"
#include "sql/indexes.h"
#include "sql/loader.h"
#include "sql/script.h"

/*
 * One setting, cache_size, sizes both SQLite's page cache and the runs of its sorter. The sorter
 * is twice as fast if a run fits the processor's cache. So the setting is small, and
 * set_cache_size() keeps the page cache larger. The sorter gets no threads, since ties would then
 * come out in any order.
 */
enum { MIN_CACHE_PAGES = 2048, MIN_RUN_PAGES = 16 };
#define SETTINGS "PRAGMA cache_size = -1024; PRAGMA trusted_schema = ON;"

/* A load that fails is thrown away, so nothing is made durable. */
#define LOAD_SETTINGS \
	"PRAGMA page_size = 16384; PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;" \
	"PRAGMA locking_mode = EXCLUSIVE; PRAGMA secure_delete = OFF;"

struct trace_sql {
	const struct trace_sql_opts *opts;
	struct trace_diagnostics *diag;
	sqlite3 *db;
	int fd; /* of the file that a database to be kept is built in; else -1 */
	struct trace_sql_script script;
	struct trace_sql_needs needs;
};

static sqlite3_pcache_methods2 own_cache;
static sqlite3_mem_methods own_memory;

static void
set_cache_size(sqlite3_pcache *cache, int pages)
{
	own_cache.xCachesize(cache, TRACE_MAX(pages, MIN_CACHE_PAGES));
}

static void *
allocate(int bytes)
{
	return trace_allocated(own_memory.xMalloc(bytes));
}

static void *
reallocate(void *old, int bytes)
{
	return trace_allocated(own_memory.xRealloc(old, bytes));
}

/* SQLite accepts these settings only before its first use. After that, this does nothing. */
static void
configure_library(void)
{
	if (sqlite3_config(SQLITE_CONFIG_GETPCACHE2, &own_cache) != SQLITE_OK ||
	    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &own_memory) != SQLITE_OK)
		return;

	sqlite3_pcache_methods2 cache = own_cache;
	sqlite3_mem_methods memory = own_memory;

	/* Out of memory, SQLite would return a text as NULL, which looks like a NULL value. */
	memory.xMalloc = allocate;
	memory.xRealloc = reallocate;
	sqlite3_config(SQLITE_CONFIG_MALLOC, &memory);
	cache.xCachesize = set_cache_size;
	sqlite3_config(SQLITE_CONFIG_PCACHE2, &cache);
	sqlite3_config(SQLITE_CONFIG_PMASZ, MIN_RUN_PAGES);
	/* Counting its memory would take a lock for each allocation. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	/* A scan of an index that holds all the selected columns would change the rows' order. */
	sqlite3_config(SQLITE_CONFIG_COVERING_INDEX_SCAN, 0);
	sqlite3_initialize();
}

static int
check(struct trace_sql *sql, int status)
{
	if (status == SQLITE_OK)
		return 0;
	return trace_sql_fail(sql->db,
	    sql->opts->loads ? "cannot build the database" : sql->opts->db_path, sql->diag);
}

static int
execute(struct trace_sql *sql, const char *statements)
{
	return check(sql, sqlite3_exec(sql->db, statements, NULL, NULL, NULL));
}

/* An empty path gives a database that moves to a temporary file once it outgrows the cache. */
static int
connect_to(struct trace_sql *sql, const char *path, int mode)
{
	/* So that SQLite reads no name as a URI or as ":memory:". */
	char *plain = trace_asprintf("%s%s", path[0] == '/' || path[0] == '\0' ? "" : "./", path);
	int status = sqlite3_open_v2(plain, &sql->db, mode | SQLITE_OPEN_NOMUTEX, NULL);

	free(plain);
	if (status == SQLITE_OK)
		status = trace_sql_add_extract_arg(sql->db);
	if (status == SQLITE_OK)
		status = trace_sql_add_aggregates(sql->db);
	return check(sql, status);
}

/* SQLite opens files by name only, so this one has a name for a moment. */
static int
connect_to_file(struct trace_sql *sql)
{
	char *path = trace_temp_name_new(trace_temp_directory());
	int result;

	sql->fd = open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
	if (sql->fd < 0) {
		result = trace_fail_temp_file(sql->diag);
	} else {
		result = connect_to(sql, path, SQLITE_OPEN_READWRITE);
		if (result == 0)
			result = execute(sql, LOAD_SETTINGS);
	}
	trace_temp_name_free(path);
	return result;
}

static int
create(struct trace_sql *sql)
{
	const char *path = sql->opts->db_path;
	struct trace_buf schema = { 0 };

	if (path == NULL) {
		if (connect_to(sql, "", SQLITE_OPEN_READWRITE) < 0 ||
		    execute(sql, LOAD_SETTINGS) < 0)
			return -1;
	} else {
		if (trace_sql_file_check(path, sql->diag) < 0)
			return -1;
		if (trace_replacement_try(path) < 0)
			return trace_fail_errno(sql->diag, "%s: cannot write", path);
		if (connect_to_file(sql) < 0)
			return -1;
		trace_sql_need_everything(&sql->needs);
	}
	trace_buf_puts(&schema, "BEGIN;");
	trace_sql_put_schema(&schema, path == NULL ? sql->script.text.bytes : NULL);
	trace_buf_printf(&schema, "COMMIT;");

	int result = execute(sql, schema.bytes);

	trace_buf_free(&schema);
	return result;
}

static int
add_count(void *diag, int count, char **values, char **names)
{
	(void)count, (void)names;
	for (enum trace_count kind = 0; kind < TRACE_COUNT_KINDS; kind++) {
		if (strcmp(values[0], trace_count_kinds[kind].key) == 0)
			trace_diagnostics_count(diag, kind, strtoull(values[1], NULL, 10));
	}
	return 0;
}

/* What was lost or repaired in the load is reported again, and sets the exit status again. */
static int
open_kept(struct trace_sql *sql)
{
	const char *path = sql->opts->db_path;
	int found = trace_sql_file_check(path, sql->diag);

	if (found == 0)
		return trace_fail(sql->diag,
		    "%s: no database there; name a trace to load into it, or - for standard input",
		    path);
	if (found < 0 || connect_to(sql, path, SQLITE_OPEN_READONLY) < 0)
		return -1;
	return check(sql,
	    sqlite3_exec(sql->db, "SELECT name, value FROM stats WHERE name NOTNULL AND value > 0",
		add_count, sql->diag, NULL));
}

struct trace_sql *
trace_sql_open(const struct trace_sql_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_sql *sql = TRACE_NEW(struct trace_sql);

	*sql = (struct trace_sql){ .opts = opts, .diag = diag, .fd = -1 };
	configure_library();
	if (trace_sql_translate(opts->query, &sql->script, diag) < 0 ||
	    (opts->loads ? create(sql) : open_kept(sql)) < 0 || execute(sql, SETTINGS) < 0 ||
	    (opts->loads &&
		(trace_sql_try(sql->db, &sql->script, &sql->needs, diag) < 0 ||
		    execute(sql, "BEGIN") < 0))) {
		trace_sql_close(sql);
		return NULL;
	}
	return sql;
}

bool
trace_sql_reads_trace(const struct trace_sql *sql)
{
	return trace_sql_needs_trace(&sql->needs);
}

struct trace_stage *
trace_sql_sink(struct trace_sql *sql)
{
	return trace_sql_loader_new(sql->db, &sql->needs);
}

static int
complete_load(struct trace_sql *sql)
{
	struct trace_buf statements = { 0 };

	if (sql->fd >= 0)
		trace_sql_put_kept_indexes(&statements);
	trace_buf_printf(&statements, "COMMIT");

	int result = execute(sql, statements.bytes);

	trace_buf_free(&statements);
	if (result == 0 && sql->fd >= 0)
		result = trace_sql_file_save(sql->opts->db_path, sql->fd, sql->diag);
	return result;
}

static void
disconnect(sqlite3 *db)
{
	for (sqlite3_stmt *kept; db != NULL && (kept = sqlite3_next_stmt(db, NULL)) != NULL;)
		sqlite3_finalize(kept);
	sqlite3_close(db);
}

/* Goes on with a temporary copy of the kept database, which itself is never changed. */
static int
move_to_copy(struct trace_sql *sql)
{
	sqlite3 *kept = sql->db;
	int result = connect_to(sql, "", SQLITE_OPEN_READWRITE);

	if (result == 0) {
		sqlite3_backup *copy = sqlite3_backup_init(sql->db, "main", kept, "main");

		if (copy != NULL)
			sqlite3_backup_step(copy, -1);
		result = check(sql, copy != NULL ? sqlite3_backup_finish(copy) : SQLITE_ERROR);
	}
	disconnect(kept);
	return result < 0 ? -1 : execute(sql, SETTINGS);
}

static int
add_indexes(struct trace_sql *sql)
{
	struct trace_buf statements = { 0 };

	trace_sql_put_indexes(&statements, sql->script.text.bytes);
	trace_buf_putc(&statements, '\0');

	int status = sqlite3_exec(sql->db, statements.bytes, NULL, NULL, NULL);
	int result = status != SQLITE_READONLY ? check(sql, status)
	    : move_to_copy(sql) < 0            ? -1
					       : execute(sql, statements.bytes);

	trace_buf_free(&statements);
	return result;
}

int
trace_sql_answer(struct trace_sql *sql, struct trace_output *output)
{
	if ((sql->opts->loads && complete_load(sql) < 0) || add_indexes(sql) < 0 ||
	    check(sql, trace_sql_limit_extract_arg(sql->db, sql->script.text.bytes)) < 0)
		return -1;
	return trace_sql_run(sql->db, &sql->script, &sql->opts->table, output, sql->diag);
}

void
trace_sql_close(struct trace_sql *sql)
{
	if (sql == NULL)
		return;
	disconnect(sql->db);
	if (sql->fd >= 0)
		close(sql->fd);
	trace_sql_script_free(&sql->script);
	trace_map_free(&sql->needs.arg_keys);
	free(sql);
}
