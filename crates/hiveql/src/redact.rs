//! A statement's text without the parts that may hold credentials and are no part of its query.

use crate::ast::Pos;
use crate::cursor::Cursor;
use crate::error::Result;
use crate::lexer::{Kind, tokenize};

/// One SQL statement without its comments, and with every string in its lists of properties made empty.
pub fn without_properties(text: &str) -> Result<String> {
    let (tokens, _) = tokenize(Cursor::new(text, Pos::START))?;
    let (mut kept, mut previous_end, mut list_end) = (String::new(), 0, 0);
    for (index, token) in tokens.iter().enumerate() {
        // A table can have one of these names too, but then no string follows its bracket.
        if let [word, open, first, ..] = &tokens[index..]
            && word.is_any(&["TBLPROPERTIES", "SERDEPROPERTIES"])
            && open.is("(")
            && first.kind == Kind::String
        {
            list_end = index + 1 + open.to_close;
        }
        if token.offset > previous_end {
            kept.push(' ');
        }
        kept.push_str(if token.kind == Kind::String && index < list_end { "''" } else { token.text });
        previous_end = token.offset + token.text.len();
    }
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_query_stays_as_it_was() {
        let text = "CREATE TABLE t tblproperties('a'='b)', 'c' = 'd') -- e\nAS SELECT 'f  --', t.1d FROM t";
        let kept = "CREATE TABLE t tblproperties(''='', '' = '') AS SELECT 'f  --', t.1d FROM t";
        assert_eq!(without_properties(text).unwrap(), kept);
        let text = "INSERT INTO tblproperties (SELECT 'a')";
        assert_eq!(without_properties(text).unwrap(), text);
    }
}
