//! Times TFHE-rs on the operations tfhepp2 is compared on. Every result is decrypted and checked.
//! Prints one line an operation: name, median ms, minimum ms, bootstraps.

mod export;
mod programs;

use std::time::{Duration, Instant};
use tfhe::prelude::*;
use tfhe::shortint::parameters as sp;
use tfhe::{ClientKey, ConfigBuilder, FheUint16, FheUint32, FheUint64, FheUint8, ServerKey};

const OPS: &str = "nand nand-kspbs pbs4 pbs4-ks32 pbs6 keygen u8-lut u32-add u32-mul u32-lt u32-max u32-div u32-shl \
u64-mul u64-smul sum256 dot64 aes";

/// Repeats `run` for about a second, once at the least.
fn time<T>(name: &str, mut run: impl FnMut() -> T, check: impl Fn(&T) -> bool) {
    let (start, mut ms) = (Instant::now(), Vec::new());
    let mut bootstraps = 0;
    while ms.is_empty() || start.elapsed() < Duration::from_secs(1) {
        tfhe::reset_pbs_count();
        let t = Instant::now();
        let out = run();
        ms.push(t.elapsed().as_secs_f64() * 1e3);
        bootstraps = tfhe::get_pbs_count();
        assert!(check(&out), "{name}: wrong result");
    }
    ms.sort_by(f64::total_cmp);
    println!("{name} {:.3} {:.3} {bootstraps}", ms[ms.len() / 2], ms[0]);
}

fn nand(name: &str, params: &tfhe::boolean::parameters::BooleanParameters) {
    use tfhe::boolean::prelude::*;
    let client = ClientKey::new(params);
    let server = ServerKey::new(&client);
    let (a, b) = (client.encrypt(true), client.encrypt(false));
    time(name, || server.nand(&a, &b), |c| client.decrypt(c));
}

fn pbs(name: &str, client: tfhe::shortint::ClientKey) {
    let server = tfhe::shortint::ServerKey::new(&client);
    let lut = server.generate_lookup_table(|x| (x * x + 1) % 4);
    let c = client.encrypt(3);
    time(name, || server.apply_lookup_table(&c, &lut), |r| client.decrypt(r) == 2);
}

/// One AES-128-CTR block with the round keys already expanded.
fn aes(name: &str) {
    use tfhe::transciphering::*;
    let (client, server) = tfhe::shortint::gen_keys(sp::PARAM_MESSAGE_2_CARRY_2_KS_PBS);
    let key = AesPlainKey::from(0x2b7e151628aed2a6abf7158809cf4f3c_u128);
    let message = 0x0123456789abcdef_fedcba9876543210_u128;
    let sent = AesPlainState::new(key, 7u128).encrypt(&message.to_le_bytes()).unwrap();
    let mut state = AesFheState::new(AesFheRoundKeys::new(&server, &key.encrypt(&client)), 7u128);
    let value = |digits: &Vec<tfhe::shortint::Ciphertext>| -> u128 {
        digits.iter().rev().fold(0, |v, d| v << 2 | client.decrypt(d) as u128)
    };
    let run = || {
        state.seek(&server, 0);
        state.transcipher(&server, &sent).unwrap()
    };
    time(name, run, |digits| value(digits) == message);
}

fn integer(name: &str, key: &ClientKey) {
    let (x, y) = (0x9e3779b97f4a7c15_u64, 0x2545f4914f6cdd1d_u64);
    let (x8, x32, y32) = (x as u8, x as u32, (y as u32) >> 9);
    let a8 = FheUint8::encrypt(x8, key);
    let (a32, b32) = (FheUint32::encrypt(x32, key), FheUint32::encrypt(y32, key));
    let (a64, b64) = (FheUint64::encrypt(x, key), FheUint64::encrypt(y, key));
    let is8 = |v: u8| move |c: &FheUint8| FheDecrypt::<u8>::decrypt(c, key) == v;
    let is16 = |v: u16| move |c: &FheUint16| FheDecrypt::<u16>::decrypt(c, key) == v;
    let is32 = |v: u32| move |c: &FheUint32| FheDecrypt::<u32>::decrypt(c, key) == v;
    let is64 = |v: u64| move |c: &FheUint64| FheDecrypt::<u64>::decrypt(c, key) == v;
    let words = |seed: u64, n: u64| -> Vec<u16> { (1..=n).map(|i| (seed.wrapping_mul(i) >> 48) as u16).collect() };
    let encrypt = |v: &[u16]| -> Vec<FheUint16> { v.iter().map(|&w| FheUint16::encrypt(w, key)).collect() };
    match name {
        "u8-lut" => {
            let f = |v: u8| v.wrapping_mul(v).rotate_left(3) ^ v.wrapping_mul(167);
            let table = tfhe::MatchValues::new((0..=255u8).map(|v| (v, f(v))).collect()).unwrap();
            time(name, || a8.match_value::<u8, tfhe::FheUint8Id>(&table).unwrap().0, is8(f(x8)))
        }
        "u32-add" => time(name, || &a32 + &b32, is32(x32.wrapping_add(y32))),
        "u32-mul" => time(name, || &a32 * &b32, is32(x32.wrapping_mul(y32))),
        "u32-lt" => time(name, || a32.lt(&b32), |c| c.decrypt(key) == (x32 < y32)),
        "u32-max" => time(name, || FheMax::max(&a32, &b32), is32(x32.max(y32))),
        "u32-div" => time(name, || &a32 / &b32, is32(x32 / y32)),
        "u32-shl" => {
            let by = FheUint8::encrypt(13u8, key);
            time(name, || &a32 << &by, is32(x32 << 13))
        }
        "u64-mul" => time(name, || &a64 * &b64, is64(x.wrapping_mul(y))),
        "u64-smul" => time(name, || &a64 * y, is64(x.wrapping_mul(y))),
        "sum256" => {
            let (v, c) = (words(x, 256), encrypt(&words(x, 256)));
            time(name, || c.iter().sum::<FheUint16>(), is16(v.iter().fold(0, |s, w| s.wrapping_add(*w))))
        }
        "dot64" => {
            let (v, weights, c) = (words(x, 64), words(y, 64), encrypt(&words(x, 64)));
            let want = v.iter().zip(&weights).fold(0u16, |s, (a, b)| s.wrapping_add(a.wrapping_mul(*b)));
            time(name, || c.iter().zip(&weights).map(|(a, &w)| a * w).sum::<FheUint16>(), is16(want))
        }
        _ => unreachable!(),
    }
}

fn main() {
    use tfhe::boolean::parameters as bp;
    let names: Vec<String> = std::env::args().skip(1).collect();
    if let [command, size, folder] = names.as_slice() {
        if command == "export" && (size == "tiny" || size == "full") {
            return export::run(folder.as_ref(), size == "full");
        }
    }
    let among = |ops: &str, name: &str| ops.split(' ').any(|op| op == name);
    if names.is_empty() || names.iter().any(|name| !among(OPS, name) && !among(programs::OPS, name)) {
        eprintln!("usage: peer OPERATION... | peer export tiny|full FOLDER\noperations: {OPS} {}", programs::OPS);
        std::process::exit(2);
    }
    let config = ConfigBuilder::default().build();
    let mut integer_key = None;
    for name in &names {
        match name.as_str() {
            "nand" => nand(name, &bp::DEFAULT_PARAMETERS),
            "nand-kspbs" => nand(name, &bp::DEFAULT_PARAMETERS_KS_PBS),
            "pbs4" => pbs(name, tfhe::shortint::ClientKey::new(sp::PARAM_MESSAGE_2_CARRY_2_KS_PBS)),
            "pbs4-ks32" => pbs(name, tfhe::shortint::ClientKey::new(sp::PARAM_MESSAGE_2_CARRY_2_KS32_PBS_TUNIFORM_2M128)),
            "pbs6" => pbs(name, tfhe::shortint::ClientKey::new(sp::PARAM_MESSAGE_3_CARRY_3_KS_PBS_GAUSSIAN_2M128)),
            "keygen" => time(name, || ServerKey::new(&ClientKey::generate(config)), |_| true),
            "aes" => aes(name),
            _ => {
                let key = integer_key.get_or_insert_with(|| {
                    let (client, server) = tfhe::generate_keys(config);
                    tfhe::set_server_key(server);
                    client
                });
                if among(OPS, name) {
                    integer(name, key)
                } else {
                    programs::run(name, key)
                }
            }
        }
    }
}
