//! Writes keys and ciphertexts of TFHE-rs's core layer as raw little-endian words, for the test that adopts them.

use std::path::Path;
use tfhe::core_crypto::prelude::*;

/// `full` gives the numbers of params::paper::TfheRsIntegers. The others are tiny and insecure, with several levels in
/// each gadget, so that their order matters.
pub fn run(folder: &Path, full: bool) {
    let (dimension, degree) = if full { (918, 2048) } else { (4, 256) };
    let (rotation_base, rotation_levels) = if full { (23, 1) } else { (15, 2) };
    let (lwe_noise, ring_noise) = (TUniform::new(if full { 45 } else { 40 }), TUniform::new(17));
    let modulus = CiphertextModulus::<u64>::new_native();

    let mut seeder = new_seeder();
    let mut secrets = SecretRandomGenerator::<DefaultRandomGenerator>::new(seeder.seed());
    let mut random = EncryptionRandomGenerator::<DefaultRandomGenerator>::new(seeder.seed(), seeder.as_mut());
    let lwe_key = LweSecretKey::generate_new_binary(LweDimension(dimension), &mut secrets);
    let ring_key = GlweSecretKey::generate_new_binary(GlweDimension(1), PolynomialSize(degree), &mut secrets);
    let extracted = ring_key.as_lwe_secret_key();

    let (base, levels) = (DecompositionBaseLog(rotation_base), DecompositionLevelCount(rotation_levels));
    let rotation = allocate_and_generate_new_lwe_bootstrap_key(&lwe_key, &ring_key, base, levels, ring_noise, modulus, &mut random);
    let (base, levels) = (DecompositionBaseLog(4), DecompositionLevelCount(4));
    let switch = allocate_and_generate_new_lwe_keyswitch_key(&extracted, &lwe_key, base, levels, lwe_noise, modulus, &mut random);

    // The number 0b1110_0100 as four blocks of two bits, under two carry bits and a padding bit.
    let mut blocks = Vec::new();
    for digit in 0..4_u64 {
        let block = allocate_and_encrypt_new_lwe_ciphertext(&extracted, Plaintext(digit << 59), ring_noise, modulus, &mut random);
        blocks.extend_from_slice(block.as_ref());
    }

    let write = |name: &str, words: &[u64]| {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        std::fs::write(folder.join(name), bytes).unwrap_or_else(|error| panic!("cannot write {name}: {error}"));
    };
    write("lwe_secret.bin", lwe_key.as_ref());
    write("ring_secret.bin", ring_key.as_ref());
    write("bootstrap_key.bin", rotation.as_ref());
    write("keyswitch_key.bin", switch.as_ref());
    write("blocks.bin", &blocks);
}
