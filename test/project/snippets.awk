# Joins the C++ blocks of a Markdown page into one program. A block that starts like a declaration stays at the top
# level; the others run in order as the body of main.

/^```cpp/ { inside = 1; first = FNR + 1; next }
/^```/ { inside = 0 }
inside && FNR == first {
  top = /^(#include|struct|template|namespace)/
  marker = "#line " FNR " \"" FILENAME "\"\n"
  if (top) declarations = declarations marker; else statements = statements marker
}
inside && top { declarations = declarations $0 "\n" }
inside && !top { statements = statements $0 "\n" }

END {
  print "#include <tfhepp2/tfhepp2.hpp>\n#include <cassert>\n#include <cmath>\n#include <iostream>\n#include <vector>"
  if (declarations !~ /int main\(/) print "using namespace tfhepp2;"
  printf "%s", declarations
  if (statements != "" || declarations !~ /int main\(/) printf "int main() {\n%s}\n", statements
}
