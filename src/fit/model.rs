//! Linear algebra on a quadratic model of the loss: which parameters are worth moving, and which
//! the others can stand in for.

use nalgebra::{DMatrix, DVector};

/// Takes a parameter out of the equations, so that its step is 0.
pub fn hold(curvature: &mut DMatrix<f64>, downhill: &mut DVector<f64>, place: usize) {
    curvature.row_mut(place).fill(0.0);
    curvature.column_mut(place).fill(0.0);
    (curvature[(place, place)], downhill[place]) = (1.0, 0.0);
}

/// A Cholesky factorisation that takes in one parameter at a time, and so knows what each of the
/// others would gain on top of those.
pub struct Gains<'m> {
    curvature: &'m DMatrix<f64>,
    downhill: DVector<f64>,
    stiffness: DVector<f64>,
    columns: Vec<DVector<f64>>,
}

impl<'m> Gains<'m> {
    /// The curvature must be positive definite.
    pub fn new(curvature: &'m DMatrix<f64>, downhill: &DVector<f64>) -> Self {
        Gains {
            curvature,
            downhill: downhill.clone(),
            stiffness: curvature.diagonal(),
            columns: vec![],
        }
    }

    /// The fall of the loss if this parameter moved too.
    pub fn of(&self, place: usize) -> f64 {
        self.downhill[place].powi(2) / self.stiffness[place].abs()
    }

    /// Takes a parameter in, and gives what that gains.
    pub fn take(&mut self, place: usize) -> f64 {
        let (gain, root) = (self.of(place), self.stiffness[place].abs().sqrt());
        let mut column = self.curvature.column(place).into_owned();
        for earlier in &self.columns {
            column.axpy(-earlier[place], earlier, 1.0);
        }
        column /= root;
        self.downhill
            .axpy(-self.downhill[place] / root, &column, 1.0);
        self.stiffness -= column.component_mul(&column);
        self.columns.push(column);
        gain
    }
}

/// Undoes moves one by one, while the other parameters make up for each as well as they can.
///
/// `ridge` keeps those from going far for a small gain. The next to be undone has the least rise of
/// the loss times its `weight`, and none with an infinite weight is. It goes on while `allows` holds
/// for that parameter and its rise. Gives the moves that remain, with None for those undone.
pub fn undo_moves(
    curvature: &DMatrix<f64>,
    ridge: f64,
    mut moves: DVector<f64>,
    weight: impl Fn(usize) -> f64,
    mut allows: impl FnMut(usize, f64) -> bool,
) -> Vec<Option<f64>> {
    let mut damped = curvature.clone();
    damped.set_diagonal(
        &curvature
            .diagonal()
            .map(|entry| entry * (1.0 + 1e-5) + ridge),
    );
    let mut is_undone = vec![false; moves.len()];
    if let Some(mut inverse) = damped.cholesky().map(|factors| factors.inverse()) {
        let mut left: Vec<usize> = (0..moves.len())
            .filter(|&place| weight(place).is_finite())
            .collect();
        loop {
            let rise = |place: usize| moves[place].powi(2) / inverse[(place, place)].abs();
            let weighted = left.iter().map(|&place| rise(place) * weight(place));
            let Some((index, _)) = weighted.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)) else {
                break;
            };
            let place = left.swap_remove(index);
            if allows(place, rise(place)) {
                let (column, pivot) = (inverse.column(place).into_owned(), inverse[(place, place)]);
                moves.axpy(-moves[place] / pivot, &column, 1.0);
                inverse.ger(-1.0 / pivot, &column, &column, 1.0);
                is_undone[place] = true;
            }
        }
    }
    let remaining = moves.iter().zip(is_undone);
    remaining
        .map(|(&left, is_undone)| (!is_undone).then_some(left))
        .collect()
}
