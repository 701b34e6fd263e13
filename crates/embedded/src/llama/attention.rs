//! Attention over a tree of tokens: each row of a batch sees its own ancestors, wherever they are kept.

use super::math::{masked_exponentials, on_all_cores};
use super::memory::Plane;
use super::{Config, Slot};

/// Tokens to read in one pass. They may lie on different branches.
pub(crate) struct Batch {
    pub(super) rows: Vec<Row>,
    /// Every slot that some row sees, in order.
    visible: Vec<Slot>,
    /// For each row and visible slot, zero if the row sees it and negative infinity if not.
    mask: Vec<f32>,
}

pub(super) struct Row {
    pub(super) token: u32,
    pub(super) slot: Slot,
    position: usize,
}

impl Batch {
    /// Takes each token with the slots from the start of its sequence to its own.
    pub(crate) fn new(tokens: &[(u32, &[Slot])]) -> Self {
        let slots = || tokens.iter().flat_map(|(_, path)| path.iter().copied());
        let mut seen = vec![false; slots().max().map_or(0, |last| last + 1)];
        slots().for_each(|slot| seen[slot] = true);
        let visible: Vec<Slot> = (0..seen.len()).filter(|slot| seen[*slot]).collect();

        let (mut rows, mut mask) = (Vec::new(), Vec::new());
        for &(token, path) in tokens {
            let position = path.len() - 1;
            rows.push(Row { token, slot: path[position], position });
            seen.fill(false);
            path.iter().for_each(|slot| seen[*slot] = true);
            mask.extend(visible.iter().map(|slot| if seen[*slot] { 0.0 } else { f32::NEG_INFINITY }));
        }
        Self { rows, visible, mask }
    }
}

/// What all layers share in one pass.
pub(super) struct Attention<'a> {
    config: &'a Config,
    batch: &'a Batch,
    /// For each row, the sine and cosine that turn each pair of a head's values.
    rotations: Vec<Vec<(f32, f32)>>,
}

#[derive(Default)]
struct Scratch {
    entry: Vec<f32>,
    keys_values: Vec<f32>,
    queries: Vec<f32>,
    scores: Vec<f32>,
    mixed: Vec<f32>,
}

impl<'a> Attention<'a> {
    pub(super) fn new(config: &'a Config, batch: &'a Batch) -> Self {
        let pairs = config.head_width / 2;
        let speeds: Vec<f64> =
            (0..pairs).map(|pair| config.rope_theta.powf(-(pair as f64) / pairs as f64)).collect();
        let rotation = |row: &Row| {
            let angles = speeds.iter().map(|speed| (row.position as f64 * speed).sin_cos());
            angles.map(|(sin, cos)| (sin as f32, cos as f32)).collect()
        };
        Self { config, batch, rotations: batch.rows.iter().map(rotation).collect() }
    }

    /// Each row of `projected` is its queries, keys and values. The last two are kept in `planes`.
    pub(super) fn apply(&self, projected: &[f32], planes: &mut [Plane], output: &mut Vec<f32>) {
        let width = self.config.query_width();
        output.resize(self.batch.rows.len() * width, 0.0);
        let panels = super::matrix::column_panels(output, width, width / self.config.key_heads);
        on_all_cores(planes.iter_mut().zip(panels).enumerate(), |scratch, (head, (plane, mut panel))| {
            self.split_head(projected, head, plane, scratch);
            plane.gather(&self.batch.visible, &mut scratch.keys_values);
            self.mix(scratch);
            let mixed = scratch.mixed.chunks(width / self.config.key_heads);
            panel.iter_mut().zip(mixed).for_each(|(output, mixed)| output.copy_from_slice(mixed));
        });
    }

    /// Stores one key head's keys and values, and collects the queries that share it.
    fn split_head(&self, projected: &[f32], head: usize, plane: &mut Plane, scratch: &mut Scratch) {
        let Config { head_width, key_heads, .. } = *self.config;
        let (query_width, key_width) = (self.config.query_width(), self.config.key_width());
        let group_width = query_width / key_heads;
        scratch.queries.clear();
        let projected = projected.chunks(query_width + 2 * key_width);
        for ((row, projected), rotation) in self.batch.rows.iter().zip(projected).zip(&self.rotations) {
            for query in projected[head * group_width..][..group_width].chunks(head_width) {
                push_rotated(query, rotation, &mut scratch.queries);
            }
            let from_key = &projected[query_width + head * head_width..];
            scratch.entry.clear();
            push_rotated(&from_key[..head_width], rotation, &mut scratch.entry);
            scratch.entry.extend(&from_key[key_width..][..head_width]);
            plane.write(row.slot, &scratch.entry);
        }
    }

    fn mix(&self, Scratch { keys_values, queries, scores, mixed, .. }: &mut Scratch) {
        let Config { head_width, query_heads, key_heads, .. } = *self.config;
        let (count, visible) = (queries.len() / head_width, self.batch.visible.len());
        let keys = View { values: keys_values, row_step: 1, column_step: 2 * head_width };
        multiply(queries, keys, (count, head_width, visible), (head_width as f32).sqrt().recip(), scores);

        let masks = self
            .batch
            .mask
            .chunks(visible)
            .flat_map(|mask| std::iter::repeat_n(mask, query_heads / key_heads));
        let sums: Vec<f32> = scores
            .chunks_mut(visible)
            .zip(masks)
            .map(|(scores, mask)| masked_exponentials(scores, mask))
            .collect();

        let values = View { values: &keys_values[head_width..], row_step: 2 * head_width, column_step: 1 };
        multiply(scores, values, (count, visible, head_width), 1.0, mixed);
        for (mixed, sum) in mixed.chunks_mut(head_width).zip(sums) {
            mixed.iter_mut().for_each(|value| *value /= sum);
        }
    }
}

/// Checkpoints from transformers pair each value of a head's first half with one of its second.
fn push_rotated(head: &[f32], rotation: &[(f32, f32)], output: &mut Vec<f32>) {
    let (first, second) = head.split_at(rotation.len());
    let pairs = || first.iter().zip(second).zip(rotation);
    output.extend(pairs().map(|((a, b), (sin, cos))| a * cos - b * sin));
    output.extend(pairs().map(|((a, b), (sin, cos))| a * sin + b * cos));
}

struct View<'a> {
    values: &'a [f32],
    row_step: usize,
    column_step: usize,
}

/// `output = scale * left * right` on this thread, with `left` and `output` in rows.
#[expect(unsafe_code, reason = "gemm takes pointers, and candle's wrapper copies and starts its own threads")]
fn multiply(left: &[f32], right: View, sizes: (usize, usize, usize), scale: f32, output: &mut Vec<f32>) {
    let (rows, inner, columns) = sizes;
    output.resize(rows * columns, 0.0);
    assert_eq!(left.len(), rows * inner);
    assert!((inner - 1) * right.row_step + (columns - 1) * right.column_step < right.values.len());
    // SAFETY: the lines above keep all three matrices within their slices.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            inner,
            output.as_mut_ptr(),
            1,
            columns as isize,
            false,
            left.as_ptr(),
            1,
            inner as isize,
            right.values.as_ptr(),
            right.column_step as isize,
            right.row_step as isize,
            0.0,
            scale,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
