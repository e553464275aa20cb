# Tests of the project as a whole: what must compile, what must not, and the programs and docs that it ships.
