//! The arithmetic between matrix products, written so that the compiler vectorises it.

use std::f32::consts::{LN_2, LOG2_E};
use std::sync::{Mutex, PoisonError};

/// Shares `items` among candle's threads. A second pool would fight them for the cores, as they spin.
pub(super) fn on_all_cores<T, Scratch: Default>(
    items: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(&mut Scratch, T) + Sync,
) {
    let alone = items.len() == 1;
    let items = Mutex::new(items);
    let next = || items.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = |_thread| {
        let mut scratch = Scratch::default();
        while let Some(item) = next() {
            work(&mut scratch, item);
        }
    };
    if alone { drain(0) } else { candle_core::utils::barrier_pool().execute(drain) }
}

pub(super) fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

pub(super) fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

pub(super) fn rms_norm(rows: &[f32], weights: &[f32], epsilon: f32, output: &mut Vec<f32>) {
    output.clear();
    for row in rows.chunks(weights.len()) {
        let scale = (sum_by(row, |x| x * x) / row.len() as f32 + epsilon).sqrt().recip();
        output.extend(row.iter().zip(weights).map(|(x, weight)| x * scale * weight));
    }
}

/// Each row of `gate_up` is `width` gates and then `width` values.
pub(super) fn swiglu(gate_up: &[f32], width: usize, output: &mut Vec<f32>) {
    output.resize(gate_up.len() / 2, 0.0);
    on_all_cores(output.chunks_mut(width).zip(gate_up.chunks(2 * width)), |(), (output, row)| {
        let (gates, values) = row.split_at(width);
        for ((output, gate), value) in output.iter_mut().zip(gates).zip(values) {
            *output = gate / (1.0 + exp(-gate)) * value;
        }
    });
}

/// The softmax of `scores + mask`, in place and not yet divided by its sum, which is returned.
pub(super) fn masked_exponentials(scores: &mut [f32], mask: &[f32]) -> f32 {
    add(scores, mask);
    let highest = max(scores);
    scores.iter_mut().for_each(|score| *score = exp(*score - highest));
    sum_by(scores, |x| x)
}

/// What to subtract from logits to make them log-probabilities.
pub(crate) fn log_sum_exp(logits: &[f32]) -> f32 {
    let highest = max(logits);
    highest + sum_by(logits, |logit| exp(logit - highest)).ln()
}

/// Floating-point folds vectorise only if their lanes are spelled out.
fn fold_lanes(values: &[f32], start: f32, step: impl Fn(f32, f32) -> f32) -> [f32; 16] {
    let mut lanes = [start; 16];
    let (chunks, rest) = values.as_chunks::<16>();
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| step(lanes[lane], chunk[lane]));
    }
    lanes.iter_mut().zip(rest).for_each(|(lane, value)| *lane = step(*lane, *value));
    lanes
}

fn sum_by(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    fold_lanes(values, 0.0, |sum, value| sum + term(value)).iter().sum()
}

fn max(values: &[f32]) -> f32 {
    let higher = |a, b| if a > b { a } else { b };
    fold_lanes(values, f32::MIN, higher).into_iter().fold(f32::MIN, higher)
}

/// `f32::exp` is a library call per value. This one is inlined, and good to five digits.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // Far enough from the ends of the range that products are never subnormal, which is slow.
    let x = x.clamp(-60.0, 60.0);
    let rounded = x * LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * LN_2;
    let series =
        [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0].iter().fold(1.0 / 120.0, |sum, term| sum * rest + term);
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_agrees_with_the_standard_library() {
        for x in (-5900..5900).map(|step| step as f32 / 100.0) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-5, "{x}");
        }
        assert!(super::exp(f32::NEG_INFINITY) < 1e-25);
    }
}
