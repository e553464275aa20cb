#!/usr/bin/env bash
# usage: programs.sh EXAMPLE_FOLDER SOURCE_FOLDER
# Runs the example programs as a user would.
set -euo pipefail

PATH=$1:$PATH
source_folder=$2
# shellcheck source=test/project/expect.sh
source "$(dirname "$0")/expect.sh"

expect 2 "X must be a whole number from 0 to 15, not '19'" demo_client encrypt client.key . 40 1 0 19 7
expect 1 "cannot open .*server.key" demo_server .
expect 0 "server key is 43 MB" demo_client encrypt client.key . 40 1 0 13 7
expect 1 "TFHEPP2_SIMD is 'sse'" env TFHEPP2_SIMD=sse demo_server .
expect 0 "evaluated" env TFHEPP2_SIMD=portable demo_server .
expect 0 "2\) = 1600 .*AND b = 0 .*NAND b = 1 .* OR b = 1 .*XOR b = 1 .*: b\) = 1 .*16 = 4 .*16 = 1 .*path: portable .*per bootstrap" \
  demo_client decrypt client.key .

rm client.key
tutorial_client
tutorial_server
tutorial_client  # keeps its key, so the result stays readable
expect 0 '^1600$' tutorial_client decrypt
(($(cat "$source_folder"/examples/tutorial_{client,server}.cpp | wc -l) <= 30))

expect 0 "8 bits.*largest error.*16 bits.*largest error" sigmoid
expect 0 '<svg.*a&lt;b.*width="370.0".*</svg>' "$source_folder/scripts/plot" title <<<$'a<b\t1.5\nc\t3'
expect 0 'one.*two.*width="185.0".*width="370.0"' "$source_folder/scripts/plot" title one two <<<$'a\t1\t2'
expect 1 "Line 1 is not" "$source_folder/scripts/plot" title <<<'no tab'
expect 0 'width="185.0".*width="370.0".*10,000' "$source_folder/scripts/plot" --log title <<<$'a\t100\nb\t10,000'
expect 0 "The stroke is vertical" neural_network

printf 'id,name,age,salary\r\n\r\n7, Oak ,30,100\r\n8,Ash,300,1' >bad.csv
store() { private_query store staff /dev/stdin; }
expect 1 "bad.csv, line 4, column 3 .age.: expected a whole number from 0 to 255, not '300'" private_query store staff bad.csv
expect 1 "line 2, column 4 .age.: expected a whole number" store <<<$'id,name,salary,age\n7,Oak,30,300'
expect 1 "line 1: the header has no column 'age'" store <<<'id,name,years,salary'
expect 1 "line 1, column 5: 'id' is the name of column 1 too" store <<<'id,name,age,salary,id'
expect 1 "line 2, column 4 .salary.: '52.000' may have a separator of thousands" store <<<$'\n7;Oak;30;52.000'
expect 1 "line 1, column 4 .salary.: expected a whole number .*, not ''" store <<<'7,Oak,30,'
expect 1 "line 2: a quote is not closed" store <<<$'7,Oak,30,1\n8,"Ash,30,1\n9,Elm,30,1'
expect 1 "line 1: column 2 has a quote within" store <<<'7,O"ak,30,100'
expect 1 "line 1: the text is not UTF-8" store <<<$'7,F\xf6hre,30,100'
store < <(printf '\xef\xbb\xbf;Salary;team;"NAME";Age;ID\r\n0;52000,0;"a;\r\nb";"Oak, ""A""";34;7\r\n;;;;;\r\n')
private_query ask staff 30 50 'Oak, "A"'
private_query serve staff
expect 0 'by that name: Oak, "A" .id 7, age 34. earns 52000' private_query read staff
private_query store staff "$source_folder/examples/data/staff.csv"
expect 1 "18 bytes does not fit" private_query ask staff 30 50 "Douglas Fir Junior"
private_query ask staff 30 50 Föhre
expect 0 "6 rows: .* rotations" private_query serve staff
expect 0 "3, who earn 206500 in all and 68833 on .*Föhre .id 106, age 63.*top: Douglas Fir.*top: Birch.*top: Föhre" private_query read staff

model=$source_folder/test/interop/xgboost/classes-3.2
row=$(head -n 1 "$model.csv" | cut -d, -f1-4)
margins=$(head -n 1 "$model.csv" | cut -d, -f5- | sed -E 's/(\.[0-9]{4})[0-9]*/\1[0-9]*/g; s/,/ /g')
expect 0 "^$margins$" classify "$model.json" <<<"$row"
expect 0 "^$margins.$margins$" classify "$model.json" --simulate < <(printf '\r\n%s\r\n\r\n %s' "$row" "${row//,/  }")
expect 1 "line 2: expected 4 values, found 3" classify "$model.json" --simulate <<<$'\n1 2 3'
expect 1 "line 1, column 2: '2x' is not a number" classify "$model.json" --simulate <<<'1, 2x, 3, 4'
expect 1 "line 1, column 3: feature 3 is infinite" classify "$model.json" --simulate <<<'1 2 inf 4'
expect 1 "line 1: this looks like a header" classify "$model.json" --simulate <<<$'0,1,2,3\n'"$row"
expect 0 "^$margins$" classify "$model.json" --simulate <<<$',0,1,2,3\n0,'"$row"
expect 1 "no model of XGBoost, LightGBM or ONNX" classify "$model.csv" --simulate

# The features are 'size in m', price, colour and floor. Red is the fourth colour, and 20 the second floor.
model=$source_folder/test/interop/xgboost/categories-3.4.ubj
scores=$(classify "$model" --simulate <<<'0.5,,red,20')
expect 0 "^$scores $scores$" classify "$model" --simulate --missing -999 \
  <<<$'sep=;\r\nFloor;colour;y;price;Size in m\r\n20,0;"red";1;-999;0,5\r\n20;red;x;NA;5e-1'
expect 1 "line 1, column 3 .colour.: 'pink' is none of the model's categories" classify "$model" --simulate <<<'0.5,,pink,20'
expect 1 "line 2, column 2 .price.: '1.50' has another decimal mark" classify "$model" --simulate <<<$'0,5;1;red;20\n1;1.50;red;20'

model=$source_folder/test/interop/models/mlp-classes
{ echo a,b,c,d && cut -d, -f1-4 "$model.csv"; } >samples.csv
labels=$(head -n 3 "$model.csv" | awk -F, '{ print ($5 >= $6 && $5 >= $7 ? 0 : $6 >= $7 ? 1 : 2) }' | paste -sd' ')
expect 0 "^$labels$" classify "$model.onnx" --samples samples.csv --labels < <(head -n 4 samples.csv | awk -F, '{ print $4, $1, $2, $3 }')
expect 2 "needs --samples" classify "$model.onnx"
expect 1 "line 1, column 2 .b.: feature 2 lies too far" classify "$model.onnx" --samples samples.csv --simulate <<<'0,1e6,0,0'

samples=$source_folder/test/netlist/samples
expect 0 "^[0-9] rotations, .*, on FastGates took .* 011$" netlist "$samples/fashion.txt" --inputs 1011
expect 0 "^1 rotation.*, on FastIntegers 1$" netlist --simulate --inputs 110 "$samples/select.aig"
expect 0 " 1010$" netlist "$samples/counter.blif" --inputs 01 --simulate
expect 2 "the circuit has 4 inputs, not 3" netlist "$samples/fashion.txt" --inputs 101
expect 2 "input 2 is neither 0 nor 1" netlist "$samples/fashion.txt" --inputs 12
expect 2 "expected --inputs" netlist "$samples/fashion.txt" --inputs
expect 1 "stdin:2: the wire 'y' is read, but nothing drives it" netlist /dev/stdin --inputs 1 <<<$'.inputs a\n.outputs y'

expect 2 "expected one of these commands" auction settle server.key squashing.key outcome one.bid
expect 2 "AMOUNT must be a whole number" auction bid public.key -5 one.bid
if [[ -v TFHEPP2_FULL_TESTS ]]; then
  auction deal keys
  expect 1 "already holds the keys" auction deal keys
  for amount in 700 4000000000 950 20; do auction bid keys/public.key "$amount" "$amount.bid"; done
  expect 0 "rotations" auction settle keys/{server,squashing}.key outcome {700,4000000000,950,20}.bid
  for party in 0 2; do auction open "keys/share$party.key" outcome "part$party"; done
  expect 0 "^bidder 2 wins, and pays 950$" auction announce outcome part2 part0
  expect 1 "takes 2 partial decryptions, and there are 1" auction announce outcome part0
fi

for tenant in oak elm; do ledger join books "$tenant.key" "$tenant.pub"; done
ledger seal oak.pub opening 100 0.10 5000000000
ledger seal elm.pub 'elm opening' 7
ledger seal oak.pub payments 60.25 60 -1 0.05
expect 1 "'1,50' is no decimal number" ledger seal oak.pub other 1,50
expect 0 "^answered opening answered elm opening answered payments$" ledger serve books <<<$'opening\r\n\n"elm opening"\npayments 0 1 1 1 0'
ledger join elsewhere stranger.key stranger.pub
ledger seal stranger.pub stranger 1
expect 0 "^booked declined declined booked$" ledger read oak.key payments.reply
expect 0 "^refused: the request would take .* limit is 50 .*does not have 1 from the index 9 .*one payee .*found a public key refused: no tenant" \
  ledger serve books 50 <<<$'payments 2 1 1 1 0\npayments 9 1 1 1 0\npayments 0 1\noak.pub\nstranger'
expect 0 "^39.75 60.35 5000000000.00$" ledger balances books oak.key
expect 0 "^7.00$" ledger balances books elm.key
# Whenever it is killed, the money is all there.
ledger seal oak.pub dime 0.10
for seconds in 0.6 0.9 1.3; do
  timeout -s KILL "$seconds" ledger serve books < <(yes 'dime 2 0') >/dev/null || true
  cents=$(ledger balances books oak.key | awk '{ sub(/\./, ""); total += $1 } END { printf "%.0f", total }')
  expect 0 "^500000010010$" echo "$cents"
done

key=000102030405060708090A0B0C0D0E0F
block=00112233445566778899aabbccddeeff
expect 2 "the key must be 32 hexadecimal digits, not 31" aes_block "${key:1}" "$block"
expect 2 "the block has 'g' at position 32" aes_block "$key" "${block:1}g"
expect 2 "--method must be tree or circuit" aes_block "$key" "$block" --method
expect 0 " 69c4e0d86a7b0430d8cdb78070b4c55a$" aes_block "$key" "$block"
if [[ -v TFHEPP2_FULL_TESTS ]]; then
  expect 0 " 69c4e0d86a7b0430d8cdb78070b4c55a$" aes_block "$key" "$block" --method tree
fi
printf 'A1\n23\n' | openssl enc -aes-128-ctr -K "$key" -iv "$block" -out text.aes
expect 0 "6 of 6 bytes 2 lines, 3 digits, and the bytes add up to 235$" transcipher text.aes "$key" "$block"
expect 1 "No such file" transcipher missing.aes "$key" "$block"

expect 0 "usage: find_parameters" find_parameters --help
expect 2 "--message-bits is required" find_parameters
expect 2 "there is no option '--mesage-bits'" find_parameters --mesage-bits 2
expect 2 "--message-bits must be a whole number .* not 'two'" find_parameters --message-bits two
expect 2 "--norm must be a number .* not ''" find_parameters --message-bits 2 --norm
expect 2 "--torus must be one of 32, 64, 128" find_parameters --message-bits 2 --torus 48
expect 1 "no set with a ring degree up to 16384" find_parameters --message-bits 12
expect 1 "at most 192 bits" find_parameters --message-bits 1 --security 500
expect 0 "Blocks<2, 2, 3>.*Integers need a --norm of 5" find_parameters --message-bits 2 --carry-bits 2 --norm 3 --max-unfolding 1
expect 0 "Uint128.*backend::Limbs" find_parameters --message-bits 1 --torus 128
expect 2 "--blocks must be a whole number" find_parameters --message-bits 2 --blocks 5
expect 0 "BlockBinary<4>.*dimension = 976.*Blockwise<4>.*Gadget<1, 17, tfhepp2::KeyRows::through_ring>" find_parameters \
  --message-bits 6 --blocks 4 --key-switch ring --max-extension 8
expect 0 "allow_low_security = true.*allow_high_failure = true" find_parameters --message-bits 1 --security 112 --failure 1e-9

expect 0 "LWE.Parameters\(n=630, q=2\*\*32" describe_sets paper::TfheLibrary
expect 2 "there is no set 'Integer'; there are Gates Integers" describe_sets Integer
expect 0 "paper::TfheLibrary.* 630 " describe_sets --research
describe_sets --table | diff "$source_folder/docs/reference/sets.md" -
fit_security "$source_folder/docs/data/security_estimates.csv" --check >/dev/null

expect 0 "functional: 1 .*tensor: 1" custom_rotation
