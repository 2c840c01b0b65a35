# Check every proof, and then that none of them rests on an axiom or an admitted step.
COQC = coqc -q -noglob -w -notation-overridden,-ambiguous-paths,+local-declaration
SOURCES = $(filter-out audit.v,$(wildcard *.v))
MODULES = $(SOURCES:.v=)

.DELETE_ON_ERROR:
.PHONY: all clean

all: audit.txt
	@cat $<

audit.txt: audit.v
	$(COQC) $< > $@
	@grep -qx "Closed under the global context" $@ || { cat $@; exit 1; }

# One term that mentions every constant, so that their shared ancestors are searched once. Coq
# lists them itself. It misses one that is abandoned, local or in a functor: those are refused.
audit.v: $(SOURCES:.v=.vo) Makefile
	@! grep -HnwE "Abort|Module|Local|local *[],]" $(SOURCES)
	@echo 'Require $(MODULES). Remove Search Blacklist "_subproof" "_subterm" "Private_".' > $@
	@echo 'Set Search Output Name Only. Search _ inside $(MODULES).' >> $@
	$(COQC) $@ > audit.names
	@echo "Require $(MODULES). Definition results :=" > $@
	@sed "s/.*/let _ := @& in/" audit.names >> $@
	@echo "tt. Print Assumptions results." >> $@

%.vo: %.v
	$(COQC) $<

clean:
	rm -f *.vo *.vok *.vos .*.aux .lia.cache audit.* .depend

.depend: $(SOURCES)
	@coqdep -Q . "" $^ > $@

include .depend
