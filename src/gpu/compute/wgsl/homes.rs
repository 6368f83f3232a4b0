//! Finds the block in which each variable is declared: the innermost around all its mentions.
//!
//! Declared any further out, a variable would hold a register from one turn or tile to the next.

use crate::passes::{Code, Source, Step, Var};

/// Blocks are numbered as they open: the set-up, the sample's, then each `If` and `Loop`.
pub struct Homes {
    /// By block, the variables that it declares at its start.
    pub declared: Vec<Vec<Var>>,
    /// By variable, whether it is declared where it is set, which is only once.
    pub is_immutable: Vec<bool>,
}

/// The variable that counts a loop's turns. It follows the code's own.
pub fn turn_counter(code: &Code, id: u32) -> Var {
    Var(code.varying.len() as u32 + id)
}

impl Homes {
    pub fn find(code: &Code) -> Homes {
        let mut search = Search {
            code,
            opened: 0,
            open: vec![],
            mentions: vec![Mentions::default(); code.varying.len() + code.tapes.len()],
        };
        search.block(|search| {
            search.steps(&code.setup);
            search.block(|search| search.steps(&code.sample));
        });
        let mut homes = Homes {
            declared: vec![vec![]; search.opened],
            is_immutable: vec![],
        };
        for (var, Mentions { path, set_in }) in (0..).map(Var).zip(search.mentions) {
            let home = path.and_then(|path| path.last().copied());
            let is_immutable = home.is_none_or(|home| set_in == [home]);
            homes.is_immutable.push(is_immutable);
            if let Some(home) = home.filter(|_| !is_immutable) {
                homes.declared[home].push(var);
            }
        }
        homes
    }
}

#[derive(Clone, Default)]
struct Mentions {
    /// The blocks around all of them, outermost first.
    path: Option<Vec<usize>>,
    set_in: Vec<usize>,
}

struct Search<'c> {
    code: &'c Code,
    opened: usize,
    open: Vec<usize>,
    mentions: Vec<Mentions>,
}

impl Search<'_> {
    fn block(&mut self, visit: impl FnOnce(&mut Self)) {
        self.open.push(self.opened);
        self.opened += 1;
        visit(self);
        self.open.pop();
    }

    fn mention(&mut self, vars: impl IntoIterator<Item = Var>) {
        for var in vars {
            let path = &mut self.mentions[var.0 as usize].path;
            let path = path.get_or_insert_with(|| self.open.clone());
            let shared = path.iter().zip(&self.open).take_while(|(a, b)| a == b);
            path.truncate(shared.count());
        }
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match *step {
                Step::Set(var, source) => {
                    self.mention(source.reads().chain([var]));
                    self.mentions[var.0 as usize]
                        .set_in
                        .extend(self.open.last());
                    if let Source::Turn(id) = source {
                        self.mention([turn_counter(self.code, id)]);
                    }
                }
                Step::Output { .. } | Step::Record { .. } | Step::Accumulate { .. } => {
                    self.mention(step.reads())
                }
                Step::If { any, ref body } => {
                    self.mention([any]);
                    self.block(|search| search.steps(body));
                }
                Step::Loop {
                    id,
                    ref test,
                    again,
                    ref body,
                } => {
                    self.mention([turn_counter(self.code, id)]);
                    self.block(|search| {
                        search.steps(test);
                        search.mention([again]);
                        search.steps(body);
                    });
                }
            }
        }
    }
}
