//! Tab completion. The names come from SHOW statements when Tab is pressed, so they are never stale and no rows are read.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use osmia::Session;
use osmia::arrow::array::AsArray;
use rustyline::Context;
use rustyline::completion::Completer;

use crate::runner::backquote;
use crate::terminal::drives_terminal;

const KEYWORDS: &str = "ADD ALL ALTER ANALYZE AND ARRAY AS ASC BETWEEN BIGINT BINARY BOOLEAN BY CASCADE CASE CAST \
    COLUMNS COMMENT CONCATENATE CREATE CROSS CUBE DATABASE DATABASES DATE DECIMAL DELIMITED DESC DESCRIBE DIRECTORY \
    DISTINCT DOUBLE DROP ELSE END EXCEPT EXISTS EXPLAIN EXTERNAL FALSE FIELDS FLOAT FORMAT FORMATTED FROM FULL \
    FUNCTIONS GROUP GROUPING HAVING IF IN INNER INSERT INT INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT \
    LOCATION MAP MSCK NOT NULL ON OR ORC ORDER OUTER OVER OVERWRITE PARQUET PARTITION PARTITIONED PARTITIONS RENAME \
    REPAIR RESET RIGHT RLIKE ROLLUP ROW SELECT SEMI SEQUENCEFILE SERDE SERDEPROPERTIES SET SHOW SMALLINT STORED STRING \
    STRUCT TABLE TABLES TBLPROPERTIES TEMPORARY TERMINATED TEXTFILE THEN TIMESTAMP TINYINT TRUE UNION USE USING VALUES \
    VIEW VIEWS WHEN WHERE WITH";
const VIRTUAL_COLUMNS: &str = "INPUT__FILE__NAME INPUT__FILE__SIZE INPUT__FILE__MODIFIED BLOCK__OFFSET__INSIDE__FILE \
    ROW__OFFSET__INSIDE__BLOCK RAW__RECORD RECORD__SCHEMA__ID RECORD__MESSAGE__INDEX";
const BEFORE_A_TABLE: &[&str] = &["from", "join", "table", "into", "describe", "partitions"];

pub struct Names {
    session: Rc<RefCell<Session>>,
}

impl Completer for Names {
    type Candidate = String;

    fn complete(&self, entry: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let before = entry[..cursor].trim_end_matches(is_in_word);
        let typed = &entry[before.len()..cursor];
        let prefix = typed.to_lowercase();
        let names = self.candidates(entry, before, typed).into_iter();
        let matching = names.filter(|name| name.to_lowercase().starts_with(&prefix) && !name.contains(drives_terminal));
        let is_quoted = before.ends_with('`');
        let spelt =
            matching.map(|name| if is_quoted || name.chars().all(is_in_word) { name } else { backquote(&name) });
        Ok((before.len(), spelt.collect::<BTreeSet<_>>().into_iter().collect()))
    }
}

impl Names {
    pub fn new(session: Rc<RefCell<Session>>) -> Self {
        Self { session }
    }

    /// All that could stand between `before` and the rest of the entry, where the word so far is `typed`.
    fn candidates(&self, entry: &str, before: &str, typed: &str) -> Vec<String> {
        let previous = words(before).next_back().unwrap_or_default().to_lowercase();
        let owned = |list: &str| list.split(' ').map(str::to_owned).collect::<Vec<_>>();
        if before.trim_start() == "." {
            return owned("format help quit read");
        }
        if before.trim() == ".format" {
            return owned("csv jsonl table tsv vertical");
        }
        if let Some(qualifier) = previous.strip_suffix('.').filter(|_| before.ends_with('.')) {
            return [self.show(&format!("TABLES IN {}", backquote(qualifier))), self.columns(entry)].concat();
        }
        if previous == "use" || previous == "database" {
            return self.show("DATABASES");
        }
        if BEFORE_A_TABLE.contains(&previous.as_str()) {
            let names = [self.show("TABLES"), self.show("DATABASES"), owned("protobuf rejects")].concat();
            if names.iter().any(|name| name.starts_with(&typed.to_lowercase())) {
                return names;
            }
        }
        let mut built_in = owned(&format!("{KEYWORDS} {VIRTUAL_COLUMNS}"));
        // Keywords and functions follow the case of what was typed.
        built_in.extend(self.show("FUNCTIONS").into_iter().filter(|name| name.chars().all(is_in_word)));
        let is_upper = !typed.contains(char::is_lowercase);
        let built_in = built_in.iter().map(|word| if is_upper { word.to_uppercase() } else { word.to_lowercase() });
        let columns = self.columns(entry);
        if typed.is_empty() && !columns.is_empty() {
            return columns;
        }
        built_in.chain(columns).chain(self.show("TABLES")).collect()
    }

    /// Of every table that the entry names, before the cursor or after it.
    fn columns(&self, entry: &str) -> Vec<String> {
        let (entry, tables) = (entry.to_lowercase(), self.show("TABLES"));
        let (mut named, mut previous) = (BTreeSet::new(), "");
        for word in words(&entry) {
            if tables.iter().any(|table| table == word) || (BEFORE_A_TABLE.contains(&previous) && word.contains('.')) {
                named.insert(word.split('.').map(backquote).collect::<Vec<_>>().join("."));
            }
            previous = word;
        }
        named.iter().flat_map(|table| self.show(&format!("COLUMNS IN {table}"))).collect()
    }

    /// What fails gives no names: the statement itself will say what is wrong.
    fn show(&self, what: &str) -> Vec<String> {
        let Ok(output) = self.session.borrow_mut().sql(&format!("SHOW {what}")) else { return Vec::new() };
        let mut names = Vec::new();
        for batch in output.flatten() {
            if let Some(column) = batch.columns().first().and_then(|column| column.as_string_view_opt()) {
                names.extend(column.iter().flatten().map(|name| name.trim_end().to_owned()));
            }
        }
        names
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// A qualified name is one word.
fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|character: char| !is_in_word(character) && character != '.').filter(|word| !word.is_empty())
}
