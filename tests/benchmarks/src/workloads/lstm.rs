//! Mean next-character loss of a stacked LSTM whose weight matrices are diagonal.
//!
//! `x` holds, for each layer, four weight vectors and four bias vectors (forget, input, output,
//! candidate), then an input scale, an output scale and an output bias, all of `b` entries. The
//! forget and output gates read the layer's input; the other two read its previous hidden state.
//! A prediction `p` is normalised by `ln(2 + Σ exp(pᵢ))`.
//!
//! The state is overwritten at each step of a long recurrence, so a tape is needed. Nearly all the
//! time goes to `exp` and `tanh`: recording their results, and little else, leaves a reverse sweep
//! of plain vectorisable arithmetic.
use cotangent::prelude::*;

pub struct Data {
    pub layers: usize,
    /// Bits in a character, and units in a layer.
    pub bits: usize,
    /// The initial hidden state and then cell state of each layer.
    pub state: Vec<f64>,
    /// `c` characters of `bits` zeros and ones.
    pub text: Vec<f64>,
}

pub const SIZES: [&str; 2] = ["l=2 c=64 b=14", "l=4 c=4096 b=14"];

pub fn setup(size: usize) -> (Vec<f64>, Data) {
    let (layers, chars, bits) = [(2, 64, 14), (4, 4096, 14)][size];
    let mut rng = Rng(0x94d0_49bb_1331_11eb);
    let x = rng.vec((8 * layers + 3) * bits, 0.0, 1.0);
    let state = rng.vec(2 * layers * bits, 0.0, 1.0);
    let text = (0..chars * bits).map(|_| rng.uniform(0.0, 1.0).round()).collect();
    (x, Data { layers, bits, state, text })
}

#[autodiff(order = 2)]
#[inline]
fn sigmoid(z: f64) -> f64 {
    1.0 / (1.0 + (-z).exp())
}

/// Advances one layer. `signal` is its input on entry and its output on return.
#[autodiff(order = 2)]
fn layer_step(params: &[f64], state: &mut [f64], signal: &mut [f64]) {
    let b = signal.len();
    let (weight, bias) = params.split_at(4 * b);
    let (hidden, cell) = state.split_at_mut(b);
    for i in 0..b {
        let forget = sigmoid(signal[i] * weight[i] + bias[i]);
        let admit = sigmoid(hidden[i] * weight[b + i] + bias[b + i]);
        let emit = sigmoid(signal[i] * weight[2 * b + i] + bias[2 * b + i]);
        let candidate = (hidden[i] * weight[3 * b + i] + bias[3 * b + i]).tanh();
        cell[i] = cell[i] * forget + admit * candidate;
        hidden[i] = emit * cell[i].tanh();
        signal[i] = hidden[i];
    }
}

#[autodiff(order = 2, data = Const)]
pub fn f(x: &[f64], data: &Data) -> f64 {
    let b = data.bits;
    let (stack, rest) = x.split_at(8 * b * data.layers);
    let (in_scale, rest) = rest.split_at(b);
    let (out_scale, out_bias) = rest.split_at(b);

    let mut state = data.state.clone();
    let mut signal = vec![0.0; b];
    let mut total = 0.0;
    for (current, next) in data.text.chunks_exact(b).zip(data.text[b..].chunks_exact(b)) {
        for ((s, c), w) in signal.iter_mut().zip(current).zip(in_scale) {
            *s = c * w;
        }
        for (params, state) in stack.chunks_exact(8 * b).zip(state.chunks_exact_mut(2 * b)) {
            layer_step(params, state, &mut signal);
        }
        for ((s, w), bias) in signal.iter_mut().zip(out_scale).zip(out_bias) {
            *s = *s * w + bias;
        }
        let normaliser = (2.0 + signal.iter().map(|s| s.exp()).sum::<f64>()).ln();
        total += signal.iter().zip(next).map(|(s, y)| y * (s - normaliser)).sum::<f64>();
    }
    -total / (data.text.len() - b) as f64
}

/// The first `N` rows of `b` entries.
#[inline(always)]
fn rows<const N: usize>(v: &[f64], b: usize) -> [&[f64]; N] {
    std::array::from_fn(|r| &v[r * b..][..b])
}

#[inline(always)]
fn rows_mut<const N: usize>(mut v: &mut [f64], b: usize) -> [&mut [f64]; N] {
    std::array::from_fn(|_| v.split_off_mut(..b).unwrap())
}

/// Rows recorded for one layer at one step: the four gates, the `tanh` of the new cell, and the
/// old cell and hidden state.
const KEPT: usize = 7;

fn layer_forward(params: &[f64], state: &mut [f64], signal: &mut [f64], kept: &mut [f64]) {
    let b = signal.len();
    let [wf, wa, we, wc, bf, ba, be, bc] = rows(params, b);
    let [hidden, cell] = rows_mut(state, b);
    let [forget, admit, emit, candidate, squashed, old_cell, old_hidden] = rows_mut(kept, b);
    for i in 0..b {
        (old_cell[i], old_hidden[i]) = (cell[i], hidden[i]);
        forget[i] = sigmoid(signal[i] * wf[i] + bf[i]);
        admit[i] = sigmoid(hidden[i] * wa[i] + ba[i]);
        emit[i] = sigmoid(signal[i] * we[i] + be[i]);
        candidate[i] = (hidden[i] * wc[i] + bc[i]).tanh();
        cell[i] = cell[i] * forget[i] + admit[i] * candidate[i];
        squashed[i] = cell[i].tanh();
        hidden[i] = emit[i] * squashed[i];
        signal[i] = hidden[i];
    }
}

/// `input` is the pair of rows whose product was the layer's input.
fn layer_reverse(
    params: &[f64],
    kept: &[f64],
    input: [&[f64]; 2],
    d_params: &mut [f64],
    d_state: &mut [f64],
    d_signal: &mut [f64],
) {
    let b = d_signal.len();
    let [wf, wa, we, wc] = rows(params, b);
    let [forget, admit, emit, candidate, squashed, old_cell, old_hidden] = rows(kept, b);
    let (left, right) = (&input[0][..b], &input[1][..b]);
    let [d_wf, d_wa, d_we, d_wc, d_bf, d_ba, d_be, d_bc] = rows_mut(d_params, b);
    let [d_hidden, d_cell] = rows_mut(d_state, b);
    for i in 0..b {
        let dh = d_hidden[i] + d_signal[i];
        let dc = d_cell[i] + dh * emit[i] * (1.0 - squashed[i] * squashed[i]);
        let gf = dc * old_cell[i] * forget[i] * (1.0 - forget[i]);
        let ga = dc * candidate[i] * admit[i] * (1.0 - admit[i]);
        let ge = dh * squashed[i] * emit[i] * (1.0 - emit[i]);
        let gc = dc * admit[i] * (1.0 - candidate[i] * candidate[i]);
        let signal = left[i] * right[i];
        d_wf[i] += gf * signal;
        d_wa[i] += ga * old_hidden[i];
        d_we[i] += ge * signal;
        d_wc[i] += gc * old_hidden[i];
        d_bf[i] += gf;
        d_ba[i] += ga;
        d_be[i] += ge;
        d_bc[i] += gc;
        d_cell[i] = dc * forget[i];
        d_hidden[i] = ga * wa[i] + gc * wc[i];
        d_signal[i] = gf * wf[i] + ge * we[i];
    }
}

/// Adds the gradient of `f` to `dx` and returns the value.
pub fn by_hand(x: &[f64], data: &Data, dx: &mut [f64]) -> f64 {
    let (b, layers) = (data.bits, data.layers);
    let (stack, rest) = x.split_at(8 * b * layers);
    let [in_scale, out_scale, out_bias] = rows(rest, b);
    let (d_stack, rest) = dx.split_at_mut(8 * b * layers);
    let [d_in_scale, d_out_scale, d_out_bias] = rows_mut(rest, b);
    let count = data.text.len() - b;
    let seed = -1.0 / count as f64;

    // A frame is every layer's record and then the adjoint of the step's prediction.
    let frame_len = (KEPT * layers + 1) * b;
    let mut tape = vec![0.0; count / b * frame_len];
    let mut state = data.state.clone();
    let mut signal = vec![0.0; b];
    let mut total = 0.0;
    for (t, frame) in tape.chunks_exact_mut(frame_len).enumerate() {
        let [current, next] = rows(&data.text[t * b..], b);
        let (records, d_prediction) = frame.split_at_mut(KEPT * layers * b);
        for ((s, c), w) in signal.iter_mut().zip(current).zip(in_scale) {
            *s = c * w;
        }
        for l in 0..layers {
            let kept = &mut records[KEPT * b * l..];
            layer_forward(&stack[8 * b * l..], &mut state[2 * b * l..], &mut signal, kept);
        }
        let mut sum = 0.0;
        for i in 0..b {
            signal[i] = signal[i] * out_scale[i] + out_bias[i];
            d_prediction[i] = signal[i].exp();
            sum += d_prediction[i];
        }
        let normaliser = (2.0 + sum).ln();
        total += signal.iter().zip(next).map(|(s, y)| y * (s - normaliser)).sum::<f64>();
        let share = next.iter().sum::<f64>() / (2.0 + sum);
        for (g, y) in d_prediction.iter_mut().zip(next) {
            *g = seed * (y - share * *g);
        }
    }

    let (mut d_state, mut d_signal) = (state, signal);
    d_state.fill(0.0);
    for (frame, current) in tape.chunks_exact(frame_len).zip(data.text.chunks_exact(b)).rev() {
        let (records, d_prediction) = frame.split_at(KEPT * layers * b);
        let output_of = |l: usize| {
            let [_, _, emit, _, squashed] = rows(&records[KEPT * b * l..], b);
            [emit, squashed]
        };
        let [emit, squashed] = output_of(layers - 1);
        for i in 0..b {
            d_out_bias[i] += d_prediction[i];
            d_out_scale[i] += d_prediction[i] * emit[i] * squashed[i];
            d_signal[i] = d_prediction[i] * out_scale[i];
        }
        for l in (0..layers).rev() {
            layer_reverse(
                &stack[8 * b * l..],
                &records[KEPT * b * l..],
                if l == 0 { [current, in_scale] } else { output_of(l - 1) },
                &mut d_stack[8 * b * l..],
                &mut d_state[2 * b * l..],
                &mut d_signal,
            );
        }
        for ((dw, g), c) in d_in_scale.iter_mut().zip(&d_signal).zip(current) {
            *dw += g * c;
        }
    }
    -total / count as f64
}

/// A linear congruential generator for `setup`.
struct Rng(u64);

impl Rng {
    fn uniform(&mut self, lo: f64, hi: f64) -> f64 {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        lo + (hi - lo) * ((self.0 >> 11) as f64 / (1u64 << 53) as f64)
    }

    fn vec(&mut self, len: usize, lo: f64, hi: f64) -> Vec<f64> {
        (0..len).map(|_| self.uniform(lo, hi)).collect()
    }
}
