(* proofs/weak-duality.md: the dual of any sum of terms, and the conjugates of the atoms. *)
Require Import basics complementarity weak_duality.

Section Conjugate.
Variables (R : realFieldType) (T : Type) (pair : T -> T -> R).

(* g is +∞ outside Z, and h is +∞ outside U. *)
Definition fenchel_young (Z : T -> Prop) g (U : T -> Prop) h :=
  forall z u, Z z -> U u -> pair u z <= g z + h u.
Definition conjugate (Z : T -> Prop) g (U : T -> Prop) h := [/\
  fenchel_young Z g U h,
  forall u, U u -> exists2 z, Z z & pair u z = g z + h u,
  forall z, Z z -> exists2 u, U u & pair u z = g z + h u &
  forall u, ~ U u -> forall bound, exists2 z, Z z & bound <= pair u z - g z].
Definition everywhere (z : T) := True.
End Conjugate.
Arguments everywhere {T}.

Section Terms.
Variables (R : realFieldType) (d : nat) (J : finType) (m : J -> nat).
Variables (A : forall j, 'M[R]_(m j, d)) (c : forall j, 'cV[R]_(m j)).
Variables (Z U : forall j, 'cV[R]_(m j) -> Prop) (g h : forall j, 'cV[R]_(m j) -> R).
Arguments Z : clear implicits. Arguments U : clear implicits.
Arguments g : clear implicits. Arguments h : clear implicits.

Definition terms_primal x := \sum_j g j (A j *m x + c j).
Definition terms_dual u := \sum_j (dot (u j) (c j) - h j (u j)).
Definition in_domain x := forall j, Z j (A j *m x + c j).
Definition stationary u := (forall j, U j (u j)) /\ \sum_j (A j)^T *m u j = 0.

Hypothesis atoms : forall j, fenchel_young dot (Z j) (g j) (U j) (h j).

Let excess x u j := g j (A j *m x + c j) + h j (u j) - dot (u j) (A j *m x + c j).

Let gap x u : stationary u -> terms_primal x - terms_dual u = \sum_j excess x u j.
Proof.
move=> [_ /(congr1 (dot^~ x))]; rewrite inner0l inner_suml => zero.
rewrite -[LHS]subr0 -[X in _ - X]zero -!sumrB; apply: eq_bigr => j _.
by rewrite /excess innerDr dot_mulr; ring.
Qed.

Let excess_ge0 x u : in_domain x -> stationary u -> forall j, true -> 0 <= excess x u j.
Proof. by move=> dom [inU _] j _; rewrite subr_ge0; apply: atoms. Qed.

Theorem terms_weak_duality x u : in_domain x -> stationary u -> terms_dual u <= terms_primal x.
Proof. by move=> dom st; rewrite -subr_ge0 gap //; apply/sumr_ge0/excess_ge0. Qed.

Theorem terms_kkt x u : in_domain x -> stationary u ->
  (terms_primal x = terms_dual u <->
   forall j, dot (u j) (A j *m x + c j) = g j (A j *m x + c j) + h j (u j)).
Proof.
move=> dom st; split=> [nogap j|tight]; last first.
  by apply: subr0_eq; rewrite gap // big1 // => j _; rewrite /excess tight subrr.
by apply/esym/subr0_eq/(psumr_eq0P (excess_ge0 dom st)); rewrite // -gap // nogap subrr.
Qed.
End Terms.

Section Atoms.
Variable R : realFieldType.

(* An atom on each entry of a vector is a term of the theorems above. *)
Theorem entrywise m (Z U : 'I_m -> R -> Prop) (g h : 'I_m -> R -> R) :
  (forall k, fenchel_young *%R (Z k) (g k) (U k) (h k)) ->
  fenchel_young dot (fun z : 'cV_m => forall k, Z k (z k 0)) (fun z => \sum_k g k (z k 0))
                    (fun u : 'cV_m => forall k, U k (u k 0)) (fun u => \sum_k h k (u k 0)).
Proof. by move=> each z u Zz Uu; rewrite -big_split; apply: ler_sum => k _; apply: each. Qed.

(* Past the slope s at which g grows along a ray, u z − g z is unbounded. *)
Lemma unbounded (g : R -> R) sign s u bound : 0 < sign * (u - s) ->
  (forall t, 0 <= t -> g (sign * t) <= s * (sign * t)) ->
  exists2 z, everywhere z & bound <= u * z - g z.
Proof.
move=> steep ray; pose t := `|bound| / (sign * (u - s)); exists (sign * t) => //.
apply: le_trans (ler_norm bound) (le_trans _ (ler_sub (lexx _) (ray t _))).
  by rewrite -mulrBl mulrCA mulrA mulrC divfK ?gt_eqF.
by rewrite divr_ge0 // ltW.
Qed.

Theorem conjugate_box (lo hi : R) : lo <= hi ->
  conjugate *%R everywhere (fun z => Num.max (lo * z) (hi * z)) (fun u => lo <= u <= hi) (fun=> 0).
Proof.
move=> lh; split=> [z u _ box|u _|z _|u /negP].
- by rewrite addr0 -subr_ge0; apply: bracket_ge0.
- by exists 0; rewrite // !mulr0 maxxx addr0.
- have [u box /(bracket_eq0 _ box)/subr0_eq->] := slackness_exists z lh.
  by exists u; rewrite ?addr0.
- rewrite negb_and -!ltNge => /orP[] out bound.
  + apply: (@unbounded _ (-1) lo) => [|t t0]; first by rewrite mulN1r opprB subr_gt0.
    by rewrite max_l // ler_wnmul2r // mulN1r oppr_le0.
  + apply: (@unbounded _ 1 hi) => [|t t0]; rewrite mul1r ?subr_gt0 //.
    by rewrite max_r // ler_wpmul2r.
Qed.

Lemma young (W z u : R) : 0 < W -> u * z <= W * z ^+ 2 + u ^+ 2 / (4%:R * W).
Proof.
move=> W0; apply: (le_by (mulr_ge0 (ltW W0) (sqr_ge0 (z - u / (2%:R * W))))).
by field; rewrite gt_eqF.
Qed.

Theorem conjugate_square (W : R) : 0 < W ->
  conjugate *%R everywhere (fun z => W * z ^+ 2) everywhere (fun u => u ^+ 2 / (4%:R * W)).
Proof.
move=> W0; split=> [z u _ _|u _|z _|u []] //; first exact: young.
- by exists (u / (2%:R * W)) => //; field; rewrite gt_eqF.
- by exists (2%:R * W * z) => //; field; rewrite gt_eqF.
Qed.

Theorem conjugate_squared_hinge (W : R) : 0 < W ->
  conjugate *%R everywhere (fun z => W * Num.max 0 z ^+ 2)
    (fun u => 0 <= u) (fun u => u ^+ 2 / (4%:R * W)).
Proof.
move=> W0; have W2 : 0 <= 2%:R * W by rewrite mulr_ge0 ?ler0n ?ltW.
split=> [z u _ u0|u u0|z _|u /negP].
- by apply: le_trans (young _ _ W0); rewrite ler_wpmul2l // le_maxr lexx orbT.
- by exists (u / (2%:R * W)); rewrite // max_r ?divr_ge0 //; field; rewrite gt_eqF.
- exists (2%:R * W * Num.max 0 z); first by rewrite mulr_ge0 // le_maxr lexx.
  by case: (lerP 0 z) => _; field; rewrite gt_eqF.
- rewrite -ltNge => out bound; apply: (@unbounded _ (-1) 0) => [|t t0]; rewrite mulN1r.
    by rewrite subr0 oppr_gt0.
  by rewrite max_l ?oppr_le0 // expr0n mulr0 mul0r.
Qed.

Definition huber (r z : R) := if `|z| <= r then z ^+ 2 else 2%:R * r * `|z| - r ^+ 2.

Theorem conjugate_huber (W r : R) : 0 < W -> 0 <= r ->
  conjugate *%R everywhere (fun z => W * huber r z)
    (fun u => `|u| <= 2%:R * W * r) (fun u => u ^+ 2 / (4%:R * W)).
Proof.
move=> W0 r0; have W2 : 0 < 2%:R * W by rewrite mulr_gt0 ?ltr0n.
have norm2 (z : R) : `|z| ^+ 2 = z ^+ 2 by rewrite real_normK ?num_real.
have below z : W * huber r z <= 2%:R * W * r * `|z|.
  rewrite /huber; case: ifP => [zr|_]; last by apply: (le_by (mulr_ge0 (ltW W0) (sqr_ge0 r))); ring.
  rewrite -subr_ge0 in zr; rewrite -norm2.
  by apply: (le_by (mulr_ge0 (mulr_ge0 (ltW W0) (normr_ge0 z)) (addr_ge0 zr r0))); ring.
split=> [z u _ ur|u ur|z _|u /negP].
- rewrite /huber; case: (lerP `|z| r) => [_|/ltW rz]; first exact: young.
  apply: le_trans (ler_norm _) _; rewrite normrM -(norm2 u).
  move: `|u| `|z| ur rz => s t sr rt; have := young r s W0.
  rewrite -subr_ge0 in sr; rewrite -subr_ge0 in rt; rewrite -subr_ge0 => at_r.
  by apply: (le_by (addr_ge0 at_r (mulr_ge0 sr rt))); field; rewrite gt_eqF.
- exists (u / (2%:R * W)); rewrite // /huber normf_div (gtr0_norm W2) ler_pdivr_mulr //.
  by rewrite (mulrC r) ur; field; rewrite gt_eqF.
- rewrite /huber; case: ifP => [zr|_].
    exists (2%:R * W * z); last by field; rewrite gt_eqF.
    by rewrite normrM (gtr0_norm W2) ler_pmul2l.
  have most := ger0_norm (mulr_ge0 (ltW W2) r0).
  case: (ger0P z) => _; [exists (2%:R * W * r) | exists (- (2%:R * W * r))];
    by rewrite ?normrN ?most //; field; rewrite gt_eqF.
- rewrite -ltNge ltr_normr => /orP[] out bound.
  + apply: (@unbounded _ 1 (2%:R * W * r)) => [|t t0]; rewrite mul1r ?subr_gt0 //.
    by rewrite -{2}(ger0_norm t0).
  + apply: (@unbounded _ (-1) (- (2%:R * W * r))) => [|t t0]; rewrite mulN1r.
      by rewrite opprD opprK subr_gt0.
    by rewrite mulrNN -{2}(ger0_norm t0) -(normrN t).
Qed.

Theorem conjugate_inequality :
  conjugate *%R (fun z : R => z <= 0) (fun=> 0) (fun u => 0 <= u) (fun=> 0).
Proof.
split=> [z u z0 u0|u _|z _|u /negP]; first by rewrite addr0 mulr_ge0_le0.
- by exists 0; rewrite // mulr0 addr0.
- by exists 0; rewrite // mul0r addr0.
- rewrite -ltNge => u0 bound; exists (`|bound| / u); first by rewrite mulr_ge0_le0 // invr_le0 ltW.
  by rewrite subr0 mulrC divfK ?ler_norm ?lt_eqF.
Qed.

Theorem conjugate_equality : conjugate *%R (fun z : R => z = 0) (fun=> 0) everywhere (fun=> 0).
Proof. by split=> [z u -> _|u _|z ->|u []] //; try exists 0; rewrite // mulr0 addr0. Qed.

Theorem conjugate_quadratic d (M : 'M[R]_d) : definite M ->
  conjugate dot everywhere (fun z => dot z (M *m z) / 2%:R)
    everywhere (fun u => dot u (invmx M *m u) / 2%:R).
Proof.
move=> pd; have [[sym pos] _] := pd; have unit := definite_unit pd.
split=> [z u _ _|u _|z _|u []] //.
- rewrite -{1 2}(mulKVmx unit u); move: (invmx M *m u) => v.
  apply: (le_by (half_ge0 (pos (z - v)))); rewrite mulmxBr !innerE !dot_mull sym.
  by rewrite (dot_mulr M v z) sym (innerC _ _ v); move: (dot v (M *m z)) => s; field.
- by exists (invmx M *m u); rewrite // mulKVmx // (innerC _ _ u); field.
- by exists (M *m z); rewrite // mulKmx // (innerC _ _ z); field.
Qed.

Definition largest m (z : 'cV[R]_m.+1) := z [arg max_(k > ord0) z k 0]%O 0.

Lemma largest_ge m (z : 'cV[R]_m.+1) k : z k 0 <= largest z.
Proof. by rewrite /largest; case: arg_maxP => // j _; apply. Qed.

Lemma unitE m k (z : 'cV[R]_m) : dot (delta_mx k 0) z = z k 0.
Proof. by rewrite dot_mx trmx_delta -rowE mxE. Qed.

Theorem conjugate_largest m (W : R) : 0 <= W ->
  conjugate dot everywhere (fun z : 'cV_m.+1 => W * largest z)
    (fun u => (forall k, 0 <= u k 0) /\ \sum_k u k 0 = W) (fun=> 0).
Proof.
move=> W0; split=> [z u _ [u0 <-]|u _|z _|u out bound].
- by rewrite addr0 mulr_suml; apply: ler_sum => k _; rewrite ler_wpmul2l ?largest_ge.
- by exists 0; rewrite // inner0r /largest mxE mulr0 addr0.
- rewrite /largest; move: [arg max_(k > _) _]%O => j.
  exists (W *: delta_mx j 0); last by rewrite innerZl unitE addr0.
  split=> [k|]; first by rewrite !mxE mulr_ge0 ?ler0n.
  by under eq_bigr do rewrite !mxE andbT mulrC; rewrite sum_delta_mul.
have [total|total] := eqVneq (\sum_k u k 0) W; last first.
  exists (const_mx (bound / (\sum_k u k 0 - W))); rewrite // /largest mxE dotE.
  by under [X in X - W * _]eq_bigr do rewrite mxE; rewrite -mulr_suml -mulrBl mulrC divfK ?subr_eq0.
have [/forallP u0|/forallPn[k]] := boolP [forall k, 0 <= u k 0]; first by case: out.
rewrite -ltNge => uk; exists ((`|bound| / u k 0) *: delta_mx k 0) => //.
rewrite innerZr innerC unitE divfK ?lt_eqF // ler_paddr ?ler_norm // oppr_ge0 mulr_ge0_le0 //.
by rewrite /largest !mxE mulr_le0_ge0 ?ler0n // mulr_ge0_le0 // invr_le0 ltW.
Qed.

Theorem conjugate_norm_inf m (W : R) : 0 <= W ->
  conjugate dot everywhere (fun z : 'cV_m.+1 => W * largest (\col_k `|z k 0|))
    (fun u => \sum_k `|u k 0| <= W) (fun=> 0).
Proof.
move=> W0; have sg1 (a : R) : `|Num.sg a| <= 1 by rewrite normr_sg lern1 leq_b1.
split=> [z u _ ball|u _|z _|u /negP].
- rewrite addr0; apply: le_trans (ler_wpmul2r _ ball); last by rewrite /largest mxE.
  rewrite mulr_suml; apply: ler_sum => k _; apply: le_trans (ler_norm _) _.
  by rewrite normrM ler_wpmul2l //; apply: le_trans (largest_ge _ k); rewrite mxE.
- by exists 0; rewrite // inner0r /largest !mxE normr0 mulr0 addr0.
- rewrite /largest mxE; move: [arg max_(k > _) _]%O => j.
  exists ((W * Num.sg (z j 0)) *: delta_mx j 0); last first.
    by rewrite innerZl unitE normrEsg addr0 mulrA.
  under eq_bigr do rewrite !mxE andbT mulrC normrM normr_nat.
  by rewrite sum_delta_mul normrM ger0_norm // ler_pimulr.
rewrite -ltNge -subr_gt0 => out bound; pose t := `|bound| / (\sum_k `|u k 0| - W).
have t0 : 0 <= t by rewrite divr_ge0 // ltW.
exists (\col_k (t * Num.sg (u k 0))); rewrite // dotE /largest !mxE.
under [X in X - _]eq_bigr do rewrite mxE mulrC -mulrA -normrEsg.
apply: le_trans (ler_norm _) (le_trans _ (ler_sub (lexx _) (ler_wpmul2l W0 (_ : _ <= t)))).
  by rewrite -mulr_sumr (mulrC W) -mulrBr divfK ?gt_eqF.
by rewrite normrM ger0_norm // ler_pimulr.
Qed.
End Atoms.
