//! Expressions, printed as S-expressions.

use super::{print, select};
use crate::ast::SelectItem;

pub(super) const EXPRESSIONS: &[(&str, &str)] = &[
    ("a OR b AND NOT c = d OR !e", "(or a (and b (not (= c d))) (not e))"),
    ("a | b & c || d + e * f ^ -g", "(| a (& b (concat c (+ d (* e (^ f (negative g)))))))"),
    ("a - b - c DIV 2 % 3", "(- (- a b) (% (div c 2) 3))"),
    ("a == b < c != d <=> e", "(<=> (<> (= a (< b c)) d) e)"),
    ("a || b || c", "(concat a b c)"),
    ("a + b IS NULL = c IS NOT NULL", "(= (isnull (+ a b)) (isnotnull c))"),
    ("a = b IS NOT TRUE", "(not (<=> (= a b) true))"),
    ("a IS DISTINCT FROM b", "(not (<=> a b))"),
    ("a NOT BETWEEN 1 AND 2 AND b REGEXP c", "(and (not (between a 1 2)) (rlike b c))"),
    ("a NOT LIKE ANY ('x', 'y')", "(not (likeany a 'x' 'y'))"),
    ("(a, b) IN ((1, 2), (3, 4))", "(in (struct a b) (struct 1 2) (struct 3 4))"),
    ("a IN ((SELECT 1) UNION (SELECT 2))", "(in a query)"),
    ("((SELECT 1) + 1) > 0 AND NOT EXISTS (SELECT 1)", "(and (> (+ query 1) 0) (not (exists query)))"),
    ("CASE a WHEN 1 THEN b END", "(case a 1 b)"),
    ("CASE WHEN a THEN b WHEN c THEN end ELSE NULL END", "(when a b c end null)"),
    ("CAST(a AS DOUBLE PRECISION)", "(double a)"),
    ("CAST(a AS map<int,struct<from:decimal(3) COMMENT 'c'>>)", "(map<int,struct<from:decimal(3,0)>> a)"),
    ("EXTRACT(week FROM a) + floor(b TO DAY)", "(+ (weekofyear a) (floor_day b))"),
    ("substring(a FROM 1 FOR 2)", "(substring a 1 2)"),
    ("trim(LEADING 'x' FROM s) || trim(BOTH FROM s) || trim(s)", "(concat (ltrim s 'x') (trim s ' ') (trim s))"),
    ("IF(a, CURRENT_DATE, date(current_timestamp()))", "(if a (current_date) (date (current_timestamp)))"),
    ("count(*) + count(DISTINCT a, b) + sum(ALL c)", "(+ (+ (count *) (count distinct a b)) (sum c))"),
    ("first_value(x) IGNORE NULLS OVER w", "(first_value x true)"),
    ("d + INTERVAL '1-2' YEAR TO MONTH - 3 days", "(- (+ d (YearToMonth '1-2')) (Day 3))"),
    ("INTERVAL (n + 1) HOUR", "(Hour (+ n 1))"),
    (r#"'a''b' "c\t" /*+ hint */ 'd'"#, "'abc\td'"),
    ("T.Select[0].1d", "(. ([] (. t select) 0) 1d)"),
    ("f(from, order, date, _c0, 2nd, `A``b`, GROUPING__ID)", "(f from order date _c0 2nd a`b grouping__id)"),
    ("-1.5BD\u{a0}* .5 + DATE '2026-01-02'", "(+ (* (negative 1.5) .5) 2026-01-02)"),
];

#[test]
fn expressions_are_read_as_hive_reads_them() {
    for (sql, expected) in EXPRESSIONS {
        let items = select(&format!("SELECT {sql} FROM t")).items;
        let [SelectItem::Expr { expr, aliases }] = items.as_slice() else { panic!("{sql}") };
        assert_eq!(print(expr), *expected);
        assert!(aliases.is_empty(), "{sql}");
    }
}
