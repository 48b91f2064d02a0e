#include <infiniband/umad.h>

int main() { return umad_init(); }
