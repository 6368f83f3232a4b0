//! Finds the block in which each variable is declared: the innermost around all its mentions.
//!
//! Declared any further out, a variable would hold a register from one iteration or tile to the next.

use crate::passes::{Code, Source, Step, Var};

/// Blocks are numbered as they open: the set-up, the sample's, then each `If` and `Loop`.
pub struct Declarations {
    /// By block, the variables that it declares at its start.
    pub declared: Vec<Vec<Var>>,
    /// By variable, whether it is declared where it is set, which is only once.
    pub is_immutable: Vec<bool>,
}

/// The variable that counts a loop's iterations. It follows the code's own.
pub fn iteration_counter(code: &Code, id: u32) -> Var {
    Var(code.varying.len() as u32 + id)
}

impl Declarations {
    pub fn find(code: &Code) -> Declarations {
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
        let mut declarations = Declarations {
            declared: vec![vec![]; search.opened],
            is_immutable: vec![],
        };
        for (var, Mentions { path, set_in }) in (0..).map(Var).zip(search.mentions) {
            let block = path.and_then(|path| path.last().copied());
            let is_immutable = block.is_none_or(|block| set_in == [block]);
            declarations.is_immutable.push(is_immutable);
            if let Some(block) = block.filter(|_| !is_immutable) {
                declarations.declared[block].push(var);
            }
        }
        declarations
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
                    if let Source::Iteration(id) = source {
                        self.mention([iteration_counter(self.code, id)]);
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
                    self.mention([iteration_counter(self.code, id)]);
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
