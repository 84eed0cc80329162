// This one is mended by -static.
#include <stdio.h>

int main(void) { return puts("done") < 0; }  // dynamic-loader
