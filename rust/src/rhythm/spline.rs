//! The natural cubic spline through knots at whole sample positions.

#[derive(Clone, Copy)]
pub struct Knot {
    pub at: i32,
    pub value: f64,
}

/// Scratch space for the spline's tridiagonal system.
#[derive(Default)]
pub struct Spline {
    /// Second derivatives at the knots.
    curvatures: Vec<f64>,
    /// How much each curvature depends on the next, after forward elimination.
    couplings: Vec<f64>,
}

impl Spline {
    /// The spline at 0 to `N - 1`. The knots must be in order, start at or before 0, and end after `N - 1`.
    pub fn interpolate<const N: usize>(&mut self, knots: &[Knot]) -> [f64; N] {
        self.solve(knots);
        let mut values = [0.0; N];
        for (pair, curvatures) in knots.windows(2).zip(self.curvatures.windows(2)) {
            let (width, slope) = chord(pair[0], pair[1]);
            let linear = slope - width * (2.0 * curvatures[0] + curvatures[1]) * (1.0 / 6.0);
            let (square, cubic) = (0.5 * curvatures[0], (curvatures[1] - curvatures[0]) / (6.0 * width));
            for i in pair[0].at.max(0)..pair[1].at.min(N as i32) {
                let x = f64::from(i - pair[0].at);
                values[i as usize] = pair[0].value + x * (linear + x * (square + x * cubic));
            }
        }
        values
    }

    /// Finds the curvatures by the Thomas algorithm.
    fn solve(&mut self, knots: &[Knot]) {
        for scratch in [&mut self.curvatures, &mut self.couplings] {
            scratch.clear();
            scratch.resize(knots.len(), 0.0);
        }
        for i in 1..knots.len() - 1 {
            let (left_width, left_slope) = chord(knots[i - 1], knots[i]);
            let (right_width, right_slope) = chord(knots[i], knots[i + 1]);
            let scale = 1.0 / (2.0 * (left_width + right_width) - left_width * self.couplings[i - 1]);
            self.couplings[i] = right_width * scale;
            self.curvatures[i] = (6.0 * (right_slope - left_slope) - left_width * self.curvatures[i - 1]) * scale;
        }
        for i in (1..knots.len() - 1).rev() {
            self.curvatures[i] -= self.couplings[i] * self.curvatures[i + 1];
        }
    }
}

/// The width and slope of the straight line between two knots.
fn chord(from: Knot, to: Knot) -> (f64, f64) {
    let width = f64::from(to.at - from.at);
    (width, (to.value - from.value) / width)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interpolate<const N: usize>(points: &[(i32, f64)]) -> [f64; N] {
        Spline::default().interpolate(&points.iter().map(|&(at, value)| Knot { at, value }).collect::<Vec<_>>())
    }

    #[test]
    fn a_line_stays_a_line_between_uneven_knots() {
        assert_eq!(interpolate(&[(-3, -5.0), (1, 3.0), (2, 5.0), (9, 19.0)]), [1.0, 3.0, 5.0, 7.0, 9.0]);
    }

    #[test]
    fn matches_a_spline_solved_on_paper() {
        // Curvatures 0, -1, 1, 0.
        let values: [f64; 6] = interpolate(&[(0, 0.0), (2, 1.0), (4, 0.0), (6, 1.0)]);
        let expected = [0.0, 0.75, 1.0, 0.5, 0.0, 0.25];
        assert!(values.iter().zip(expected).all(|(value, expected)| (value - expected).abs() < 1e-12), "{values:?}");
    }
}
