//! The inputs of a tree of joins, and the terms between them.

use std::collections::HashMap;

use datafusion::common::Column;
use datafusion::logical_expr::{Expr, JoinType};

use super::Input;
use crate::physical::cost::joins::{Matching, equated};
use crate::physical::cost::{Size, Values};
use crate::physical::join_filters::equal_columns;
use crate::physical::nodes::Columns;

/// Of inputs, with a bit for each.
pub(super) type Set = u64;

pub(super) struct Graph {
    /// Of each input.
    pub rows: Vec<f64>,
    /// For each input, those that an `=` joins it to.
    pub neighbours: Vec<Set>,
    attachments: Vec<Option<Attachment>>,
    /// Columns that are all equal. Those of any inputs that have been joined are kept so.
    classes: Vec<Vec<Member>>,
    /// Each is applied as soon as its inputs have been joined.
    terms: Vec<Term>,
}

struct Member {
    input: Set,
    column: Column,
    values: Values,
}

struct Term {
    expr: Expr,
    reads: Set,
    /// If it is an `=`: what each side reads, and its values.
    sides: Option<[(Set, Values); 2]>,
    share: f64,
}

struct Attachment {
    kind: JoinType,
    /// Never empty.
    needs: Set,
    terms: Vec<Term>,
}

fn is_within(set: Set, other: Set) -> bool {
    set & !other == 0
}

impl Graph {
    pub fn new(inputs: &[Input], sizes: &[Size], terms: &[&Expr]) -> Self {
        let (mut owners, mut all) = (HashMap::new(), Size { rows: f64::MAX, columns: HashMap::new() });
        for (index, ((input, _), size)) in inputs.iter().zip(sizes).enumerate() {
            for column in input.schema().columns() {
                all.columns.insert(column.clone(), size.values_of(&Expr::Column(column.clone())));
                owners.insert(column, 1 << index);
            }
        }
        let reads =
            |expr: &Expr| expr.column_refs().into_iter().fold(0, |set: Set, it| set | owners.get(it).unwrap_or(&0));
        let term = |expr: &Expr| {
            let sides = equated(expr).map(|sides| sides.map(|side| (reads(side), all.values_of(side))));
            Term { expr: expr.clone(), reads: reads(expr), sides, share: all.share(expr) }
        };
        let attachment = |(index, (_, attached)): (usize, &Input)| {
            let (kind, terms) = attached.as_ref()?;
            let terms: Vec<_> = terms.iter().copied().map(term).collect();
            let needs = terms.iter().fold(0, |needs, term| needs | term.reads) & !(1 << index);
            Some(Attachment { kind: *kind, needs: needs.max(1), terms })
        };
        let attachments: Vec<_> = inputs.iter().enumerate().map(attachment).collect();

        let columns = Columns::of(inputs.iter().map(|(input, _)| input.schema()));
        let is_free = |column: &Column| {
            owners.get(column).is_some_and(|set| attachments[set.trailing_zeros() as usize].is_none())
        };
        let (mut classes, mut others) = (Vec::<Vec<Column>>::new(), Vec::new());
        for expr in terms {
            match equal_columns([*expr], &columns).pop().filter(|(a, b)| a != b && is_free(a) && is_free(b)) {
                Some((a, b)) => {
                    let mut class: Vec<_> =
                        classes.extract_if(.., |it| it.contains(&a) || it.contains(&b)).flatten().collect();
                    class.retain(|column| *column != a && *column != b);
                    classes.push([class, vec![a, b]].concat());
                }
                None => others.push(term(expr)),
            }
        }
        let member = |column: Column| Member { input: owners[&column], values: all.columns[&column], column };
        let classes: Vec<Vec<_>> = classes.into_iter().map(|class| class.into_iter().map(member).collect()).collect();

        let linked = classes.iter().map(|class| class.iter().fold(0, |set, member| set | member.input));
        let keyed = others.iter().filter(|term| term.sides.is_some()).map(|term| term.reads);
        let attached = attachments.iter().enumerate().filter_map(|(index, it)| Some(it.as_ref()?.needs | 1 << index));
        let links: Vec<Set> = linked.chain(keyed).chain(attached).collect();
        let neighbours = |index| links.iter().filter(|link| *link >> index & 1 == 1).fold(0, |all, link| all | link);
        let (rows, neighbours) =
            (sizes.iter().map(|size| size.rows).collect(), (0..inputs.len()).map(neighbours).collect());
        Self { rows, neighbours, attachments, classes, terms: others }
    }

    fn attachment(&self, set: Set) -> Option<&Attachment> {
        self.attachments[set.trailing_zeros() as usize].as_ref().filter(|_| set.is_power_of_two())
    }

    /// The terms that read both sets, and nothing else; and those of an attached input alone, whose NULLs they must see.
    fn due(&self, left: Set, right: Set) -> impl Iterator<Item = &Term> {
        let is_attached = self.attachment(right).is_some();
        self.terms.iter().filter(move |Term { reads, .. }| {
            is_within(*reads, left | right) && !is_within(*reads, left) && (is_attached || !is_within(*reads, right))
        })
    }

    /// From each class that both sets have a part in, the member of each that has the fewest values.
    fn keys(&self, left: Set, right: Set) -> impl Iterator<Item = [&Member; 2]> {
        fn fewest(class: &[Member], set: Set) -> Option<&Member> {
            let distinct = |member: &Member| member.values.distinct.unwrap_or(member.values.source_rows);
            class.iter().filter(|member| member.input & set != 0).min_by(|a, b| distinct(a).total_cmp(&distinct(b)))
        }
        self.classes.iter().filter_map(move |class| Some([fewest(class, left)?, fewest(class, right)?]))
    }

    /// If the sets, of so many rows, can be joined this way round: the rows that come of it, and whether it has a key.
    pub fn joined(&self, left: Set, right: Set, rows: [f64; 2]) -> Option<(f64, bool)> {
        let attachment = self.attachment(right);
        if self.attachment(left).is_some() || attachment.is_some_and(|attached| !is_within(attached.needs, left)) {
            return None;
        }
        let keys = self.keys(left, right).map(|members| members.map(|member| member.values));
        let (mut matching, mut after) = (Matching { keys: keys.collect(), share: 1.0 }, 1.0);
        let mut add = |term: &Term| {
            let mut ways = term.sides.into_iter().flat_map(|[one, other]| [[one, other], [other, one]]);
            match ways.find(|[one, other]| is_within(one.0, left) && is_within(other.0, right)) {
                Some(sides) => matching.keys.push(sides.map(|(_, values)| values)),
                None => matching.share *= term.share,
            }
        };
        match attachment {
            Some(attached) => {
                attached.terms.iter().for_each(add);
                // A left join's NULLs are not in its input's statistics.
                after = self.due(left, right).map(|term| term.share.max(0.1)).product();
            }
            None => self.due(left, right).for_each(&mut add),
        }
        let rows = matching.rows(attachment.map_or(JoinType::Inner, |attached| attached.kind), rows) * after;
        Some((rows.max(1.0), !matching.keys.is_empty()))
    }

    /// The type of the join of two sets, its terms, and those of a filter after it.
    pub fn terms(&self, left: Set, right: Set) -> (JoinType, Vec<Expr>, Vec<Expr>) {
        let due = self.due(left, right).map(|term| term.expr.clone());
        match self.attachment(right) {
            Some(Attachment { kind, terms, .. }) => {
                (*kind, terms.iter().map(|term| term.expr.clone()).collect(), due.collect())
            }
            None => (JoinType::Inner, self.keys(left, right).map(equality).chain(due).collect(), Vec::new()),
        }
    }

    /// Those to apply to one input before any join.
    pub fn own_terms(&self, input: Set) -> Vec<Expr> {
        let own = self.terms.iter().filter(|term| term.reads == input && self.attachment(input).is_none());
        let mut terms: Vec<_> = own.map(|term| term.expr.clone()).collect();
        for class in &self.classes {
            let members: Vec<_> = class.iter().filter(|member| member.input == input).collect();
            terms.extend(members.windows(2).map(|pair| equality([pair[0], pair[1]])));
        }
        terms
    }

    /// Those that read no input.
    pub fn constant_terms(&self) -> Vec<Expr> {
        self.terms.iter().filter(|term| term.reads == 0).map(|term| term.expr.clone()).collect()
    }
}

fn equality([left, right]: [&Member; 2]) -> Expr {
    Expr::Column(left.column.clone()).eq(Expr::Column(right.column.clone()))
}
