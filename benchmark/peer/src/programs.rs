//! Whole programs, each on the best built-in operations that TFHE-rs has for it. ../../programs.cpp has our side.

use crate::time;
use tfhe::prelude::*;
use tfhe::shortint::parameters as sp;
use tfhe::{ClearString, ClientKey, FheAsciiString, FheBool, FheUint16, FheUint32, FheUint64, FheUint8, KVStore};

pub const OPS: &str = "transfer query64 get256 set256 find1024 sort16 inner16 forest16 \
text-find text-find-clear text-lower";

const X: u64 = 0x9e3779b97f4a7c15;
const Y: u64 = 0x2545f4914f6cdd1d;
const TEXT: &str = "The Quick Brown Fox Jumps Over The Lazy Dog And Runs Far Away Now";
const PATTERN: &str = "Lazy Dog";

/// The top `bits` bits of seed, 2 seed, 3 seed and so on.
fn words(seed: u64, count: u64, bits: u32) -> Vec<u64> {
    (1..=count).map(|i| seed.wrapping_mul(i) >> (64 - bits)).collect()
}

/// Batcher's odd-even merge sort: 63 comparators for 16 elements.
fn network(n: usize) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for p in (0..n.ilog2()).map(|e| 1 << e) {
        for k in (0..=usize::ilog2(p)).rev().map(|e| 1usize << e) {
            for j in (k % p..n - k).step_by(2 * k) {
                let inside = (j..(j + k).min(n - k)).filter(|i| i / (2 * p) == (i + k) / (2 * p));
                pairs.extend(inside.map(|i| (i, i + k)));
            }
        }
    }
    pairs
}

/// Node 1 is a tree's root, nodes 2i and 2i + 1 are the children of i, and 16 to 31 are leaves.
/// Gives the node's feature, and its threshold or leaf value. A feature above the threshold leads to 2i + 1.
fn node(tree: u64, index: u64) -> (usize, u8) {
    let word = Y.wrapping_mul(32 * tree + index);
    ((word >> 40 & 15) as usize, (word >> 56) as u8)
}

fn subtree(features: &[FheUint8], tree: u64, index: u64) -> FheUint8 {
    let (feature, threshold) = node(tree, index);
    let above = features[feature].gt(threshold);
    if index >= 8 {
        return FheUint8::select(&above, node(tree, 2 * index + 1).1, node(tree, 2 * index).1);
    }
    above.select(&subtree(features, tree, 2 * index + 1), &subtree(features, tree, 2 * index))
}

pub fn run(name: &str, key: &ClientKey) {
    let u8s = |v: &[u64]| -> Vec<FheUint8> { v.iter().map(|&w| FheUint8::encrypt(w as u8, key)).collect() };
    let u16s = |v: &[u64]| -> Vec<FheUint16> { v.iter().map(|&w| FheUint16::encrypt(w as u16, key)).collect() };
    let u32s = |v: &[u64]| -> Vec<FheUint32> { v.iter().map(|&w| FheUint32::encrypt(w as u32, key)).collect() };
    let of16 = |c: &FheUint16| FheDecrypt::<u16>::decrypt(c, key) as u64;
    let of32 = |c: &FheUint32| FheDecrypt::<u32>::decrypt(c, key) as u64;
    let of64 = |c: &FheUint64| FheDecrypt::<u64>::decrypt(c, key);
    let text = || FheAsciiString::try_encrypt(&TEXT[..64], key).unwrap();
    let yes = |c: &FheBool| -> bool { c.decrypt(key) };
    match name {
        // Moves an amount between two 64-bit balances, unless the first is too low.
        "transfer" => {
            let [from, to, amount] = [X, Y, Y >> 3].map(|v| FheUint64::encrypt(v, key));
            let run = || {
                let (rest, short) = (&from).overflowing_sub(&amount);
                (short.select(&from, &rest), &to + (!&short).if_then_zero(&amount))
            };
            time(name, run, |(a, b)| of64(a) == X - (Y >> 3) && of64(b) == Y + (Y >> 3))
        }
        // Over 64 rows, the sum of the 32-bit salaries whose 8-bit age lies between two encrypted bounds.
        "query64" => {
            let (ages, salaries) = (words(X, 64, 8), words(Y, 64, 20));
            let want: u64 = ages.iter().zip(&salaries).filter(|(a, _)| (40..=180).contains(*a)).map(|(_, s)| s).sum();
            let (ages, salaries, bounds) = (u8s(&ages), u32s(&salaries), u8s(&[40, 180]));
            let kept = |(a, s): (&FheUint8, &FheUint32)| (a.ge(&bounds[0]) & a.le(&bounds[1])).if_then_zero(s);
            time(name, || ages.iter().zip(&salaries).map(kept).sum::<FheUint32>(), |c| of32(c) == want)
        }
        // Reads or writes one of 256 encrypted 32-bit values at an encrypted index.
        "get256" | "set256" => {
            let values = words(X, 256, 32);
            let mut store = KVStore::<u8, FheUint32>::new();
            for (i, value) in u32s(&values).into_iter().enumerate() {
                store.insert_with_clear_key(i as u8, value);
            }
            let (index, value) = (FheUint8::encrypt(201u8, key), FheUint32::encrypt(7u32, key));
            if name == "get256" {
                return time(name, || store.get(&index).0, |c| of32(c) == values[201]);
            }
            time(name, || store.update(&index, &value), yes);
            assert!(of32(&store.get_with_clear_key(&201).unwrap()) == 7);
        }
        // The position of an encrypted 32-bit value in a clear list of 1,024, and whether it is there.
        "find1024" => {
            let (client, server) = tfhe::integer::gen_keys_radix(sp::PARAM_MESSAGE_2_CARRY_2_KS_PBS, 16);
            let list: Vec<u32> = words(X, 1024, 32).iter().map(|&w| w as u32).collect();
            let wanted = client.encrypt(list[700]);
            let check = |(i, found): &(_, _)| client.decrypt::<u32>(i) == 700 && client.decrypt_bool(found);
            time(name, || server.index_in_clears_parallelized(&wanted, &list), check)
        }
        "sort16" => {
            let mut want = words(X, 16, 16);
            let values = u16s(&want);
            want.sort();
            let run = || {
                let mut v = values.clone();
                for (i, j) in network(16) {
                    (v[i], v[j]) = v[i].gt(&v[j]).flip(&v[i], &v[j]);
                }
                v
            };
            time(name, run, |v| v.iter().map(of16).eq(want.iter().copied()))
        }
        // The inner product of two encrypted vectors of 16-bit values.
        "inner16" => {
            let (a, b) = (words(X, 16, 16), words(Y, 16, 16));
            let want = a.iter().zip(&b).map(|(x, y)| x * y).sum::<u64>() & 0xffff;
            let (a, b) = (u16s(&a), u16s(&b));
            time(name, || a.iter().zip(&b).map(|(x, y)| x * y).sum::<FheUint16>(), |c| of16(c) == want)
        }
        // The 16-bit sum of 16 clear decision trees of depth 4, on 16 encrypted 8-bit features.
        "forest16" => {
            let clear = words(X, 16, 8);
            let step = |t, i| 2 * i + u64::from(clear[node(t, i).0] > node(t, i).1 as u64);
            let want: u64 = (0..16).map(|t| node(t, (0..4).fold(1, |i, _| step(t, i))).1 as u64).sum();
            let features = u8s(&clear);
            let run = || (0..16).map(|t| FheUint16::cast_from(subtree(&features, t, 1))).sum::<FheUint16>();
            time(name, run, |c| of16(c) == want)
        }
        // On 64 encrypted characters, with a pattern of 8. Both lengths are public.
        "text-find" => {
            let (text, pattern) = (text(), FheAsciiString::try_encrypt(PATTERN, key).unwrap());
            time(name, || text.contains(&pattern), yes)
        }
        "text-find-clear" => {
            let (text, pattern) = (text(), ClearString::new(PATTERN.into()));
            time(name, || text.contains(&pattern), yes)
        }
        "text-lower" => {
            let text = text();
            time(name, || text.to_lowercase(), |c| FheDecrypt::<String>::decrypt(c, key) == TEXT[..64].to_lowercase())
        }
        _ => unreachable!(),
    }
}
