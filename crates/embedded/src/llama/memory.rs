//! The KV cache: what the model keeps of each token that it has read, in half precision.

use half::f16;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};

use super::Config;

/// Where one token's keys, values and output are kept.
pub(crate) type Slot = usize;

pub(crate) struct Memory {
    /// One for each key head of each layer, holding key then value; and a last one for the final
    /// outputs, so that scoring after a known token needs only the head.
    planes: Vec<Plane>,
    key_heads: usize,
}

/// One vector per slot. A head's vectors lie together because attention reads them together.
pub(crate) struct Plane {
    width: usize,
    bits: Vec<u16>,
}

impl Memory {
    /// The system hands over zeroed pages on first use, so an unused slot costs nothing.
    pub(crate) fn new(config: &Config, slots: usize) -> Self {
        let planes =
            plane_widths(config).map(|width| Plane { width, bits: vec![0; width * slots] }).collect();
        Self { planes, key_heads: config.key_heads }
    }

    pub(crate) fn bytes_per_slot(config: &Config) -> usize {
        plane_widths(config).sum::<usize>() * size_of::<f16>()
    }

    pub(super) fn layer_mut(&mut self, layer: usize) -> &mut [Plane] {
        &mut self.planes[layer * self.key_heads..][..self.key_heads]
    }

    pub(super) fn outputs_mut(&mut self) -> &mut Plane {
        let last = self.planes.len() - 1;
        &mut self.planes[last]
    }

    /// The contents of `slots`, in pieces.
    pub(crate) fn export(&self, slots: &[Slot]) -> impl Iterator<Item = &[u8]> {
        self.planes.iter().flat_map(move |plane| runs(slots).map(|run| bytemuck::cast_slice(plane.run(run))))
    }

    /// Fills `slots` from the end of an export of `exported` slots.
    pub(crate) fn import(&mut self, slots: &[Slot], exported: usize, mut bytes: &[u8]) {
        for plane in &mut self.planes {
            bytes = &bytes[(exported - slots.len()) * plane.width * size_of::<f16>()..];
            for run in runs(slots) {
                let target: &mut [u8] = bytemuck::cast_slice_mut(plane.run_mut(run));
                let (source, rest) = bytes.split_at(target.len());
                target.copy_from_slice(source);
                bytes = rest;
            }
        }
    }
}

impl Plane {
    pub(super) fn write(&mut self, slot: Slot, values: &[f32]) {
        self.run_mut(&[slot]).reinterpret_cast_mut::<f16>().convert_from_f32_slice(values);
    }

    pub(super) fn gather(&self, slots: &[Slot], output: &mut Vec<f32>) {
        output.resize(slots.len() * self.width, 0.0);
        let mut rest = output.as_mut_slice();
        for run in runs(slots) {
            let (target, after) = rest.split_at_mut(run.len() * self.width);
            self.run(run).reinterpret_cast::<f16>().convert_to_f32_slice(target);
            rest = after;
        }
    }

    fn run(&self, run: &[Slot]) -> &[u16] {
        &self.bits[run[0] * self.width..][..run.len() * self.width]
    }

    fn run_mut(&mut self, run: &[Slot]) -> &mut [u16] {
        &mut self.bits[run[0] * self.width..][..run.len() * self.width]
    }
}

fn plane_widths(config: &Config) -> impl Iterator<Item = usize> {
    std::iter::repeat_n(2 * config.head_width, config.layers * config.key_heads).chain([config.width])
}

fn runs(slots: &[Slot]) -> impl Iterator<Item = &[Slot]> {
    slots.chunk_by(|slot, next| slot + 1 == *next)
}
